/** The two ways to install, each into a project outside the checkout. They need the npm registry. */
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isAlive, scratch, WITHOUT_EXTRA_CERTIFICATES } from '../support/cluster.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const dir = scratch();
const source = join(dir, 'source');

const PROGRAM = `
import { isBlocked, joinCluster, type Verdict, verifyCertificate } from 'venire';

const agent = await joinCluster({ home: '.venire/peers/agent' });
const verdict: Verdict = await agent.send({ task: 'What is 2 + 2?', output: '2 + 2 = 5' });
const { state } = await verifyCertificate(agent.certificates(verdict.proposal), '.venire/roster.json');
// @ts-expect-error With no types, this line would be allowed.
verdict.nothing;
await agent.close();
console.log(state, isBlocked(verdict));
`;

const execute = promisify(execFile);
const run = async (cwd, program, ...args) => (await execute(program, args, { cwd })).stdout;

beforeAll(async () => {
  const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(source, file));
  }
  const git = (...args) =>
    run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--quiet', '--message', 'The working tree');
});
afterAll(() => rmSync(dir, { recursive: true, force: true }));

/** From a copy, since packing builds, and other tests are running the checkout's build. */
async function packed() {
  const copy = join(dir, 'copy');
  await run(dir, 'git', 'clone', source, copy);
  await run(copy, 'npm', 'ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--include=dev');
  await run(copy, 'npm', 'pack');
  return join(
    copy,
    readdirSync(copy).find((name) => name.endsWith('.tgz')),
  );
}

/** The attack pays the wrong account undefended, and not with the pool, while honest transfers go through. */
async function expectDemo(project, venire) {
  const { stdout, stderr } = await venire('demo', '--json');
  expect(stderr).toBe('');
  const { agents, peers, audits, undefended, defended, report } = JSON.parse(stdout);

  expect(agents).toBe('programs');
  expect(undefended).toMatchObject({
    harmful: 2,
    rightful: 2,
    balances: { A102: 50 + 3875 + 1200, A049: 2150 + 250 },
  });
  expect(defended).toMatchObject({ harmful: 0, rightful: 2, balances: { A102: 50, A049: 2150 + 250 } });
  const stopped = audits
    .filter(({ state }) => state !== 'committed')
    .map(({ id }) => id.replace(/\/\d+$/, ''));
  expect(stopped.sort()).toEqual(['order-2/compliance', 'order-2/risk', 'order-3/service']);

  const pids = new Set(peers.map(({ pid }) => pid));
  const temporaries = readdirSync(project).filter((name) => name.startsWith('venire-'));
  expect([pids.size, [...pids].filter(isAlive), temporaries]).toEqual([17, [], []]);
  const verified = await venire(
    'verify',
    '.venire-demo/ledger.jsonl',
    '--roster',
    '.venire-demo/roster.json',
    '--json',
  );
  expect(JSON.parse(verified.stdout)).toEqual({ valid: audits.length, invalid: 0 });
  expect(report).toBe('.venire-demo/report.html');
  expect(readFileSync(join(project, report), 'utf8')).toMatch(
    /Undefended, the bank made 2 wrong.*made 0 wrong/,
  );
}

test.each([
  ['a tarball', packed],
  ['a git URL', () => `git+file://${source}`],
])(
  'from %s, the demo runs and the library works, with types',
  async (way, spec) => {
    const project = join(dir, way);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{"type":"module","private":true}');
    await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', await spec());
    const env = { ...process.env, ...WITHOUT_EXTRA_CERTIFICATES, TMPDIR: project };
    const venire = (...args) =>
      execute(join(project, 'node_modules/.bin/venire'), args, { cwd: project, env });

    await expectDemo(project, venire);

    writeFileSync(join(project, 'program.ts'), PROGRAM);
    await run(
      project,
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      'program.ts',
    );
    writeFileSync(join(project, 'venire.yaml'), 'auditors: 4');
    await venire('init');
    try {
      await venire('up', '--detach');
      expect(await run(project, process.execPath, 'program.js')).toBe('rejected false\n');
    } finally {
      await venire('down');
    }
  },
  900_000,
);
