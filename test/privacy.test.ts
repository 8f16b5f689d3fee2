/** Keys and bodies stay out of Git, and from the machine's other users. */
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RunLogWriter } from '@venire/report';
import { expect, onTestFinished, test } from 'vitest';
import { joinCluster } from '../dist/index.js';
import { eventually, launch, TestCluster } from './support/cluster.ts';

const CONFIG = { auditors: 4, agents: { coder: {} }, gateway: {} };

function project() {
  const cluster = new TestCluster();
  onTestFinished(() => rmSync(cluster.cwd, { recursive: true }));
  const git = (...args) => execFileSync('git', args, { cwd: cluster.cwd, encoding: 'utf8' });
  git('init', '--quiet');
  writeFileSync(join(cluster.cwd, 'venire.yaml'), JSON.stringify(CONFIG));
  const staged = () => git('add', '--dry-run', '.').match(/(?<=^add ').*(?='$)/gm);
  return { cluster, staged, path: (name) => join(cluster.cwd, name) };
}

test('git add stages nothing of a cluster, a backup, a restored copy, a ceremony or a run log', async () => {
  const { cluster, staged, path } = project();
  mkdirSync(path('made by hand'), { mode: 0o755 });
  await cluster.succeed('init', '--cluster', 'made by hand');
  await cluster.succeed('backup', 'backups/monday', '--cluster', 'made by hand');
  await cluster.succeed('restore', 'backups/monday', '--cluster', 'restored');
  const operator = (await cluster.succeed('ceremony', 'operator', '--cluster', 'boss')).trim();
  await cluster.succeed(
    'ceremony',
    'card',
    'eyes',
    '--role',
    'viewer',
    '--operator',
    operator,
    '--cluster',
    'host',
  );
  new RunLogWriter(path('logs/run.jsonl'), 'harp', {}).end();

  expect(staged()).toEqual(['venire.yaml']);
  const folders = ['made by hand', 'backups/monday', 'restored', 'boss', 'host', 'logs'];
  const files = ['made by hand/peers/coder/ledger.db', 'logs/run.jsonl'];
  expect([...folders, ...files].filter((name) => statSync(path(name)).mode & 0o077)).toEqual([]);
});

test("a cluster among a project's files hides its secrets only, and keeps the project's rules", async () => {
  const { cluster, staged, path } = project();
  writeFileSync(path('.gitignore'), 'build/');
  await cluster.succeed('init', '--cluster', '.');
  mkdirSync(path('viewer'));
  writeFileSync(path('viewer/main.js'), '');
  for (const home of ['gateway', 'peers/coder']) rmSync(path(`${home}/.gitignore`));
  await cluster.succeed('backup', 'monday', '--cluster', '.');
  await cluster.succeed('restore', 'monday', '--only', 'coder', '--replace', '--cluster', '.');
  expect(staged()).toEqual(expect.arrayContaining(['venire.yaml', 'viewer/main.js']));
  expect(staged().filter((file) => /^(operator|peers|gateway|monday|replaced)/.test(file))).toEqual([]);
  expect(readFileSync(path('.gitignore'), 'utf8')).toBe('build/\n/operator.json\n');
});

test.each([
  ['a command opens it', (cluster) => cluster.succeed('ledger', 'list')],
  ['an agent joins it', async (cluster) => (await joinCluster({ home: cluster.homeOf('coder') })).close()],
])('a folder with no .gitignore is hidden once %s', async (_, use) => {
  const { cluster, staged } = project();
  await cluster.succeed('init');
  for (const file of readdirSync(cluster.dir, { recursive: true }))
    if (basename(file) === '.gitignore') rmSync(join(cluster.dir, file));
  chmodSync(cluster.dir, 0o755);
  await use(cluster);
  expect([staged(), statSync(cluster.dir).mode & 0o077]).toEqual([['venire.yaml'], 0]);
});

test('the dashboard needs its token on loopback, and sends no referrer', async () => {
  const { cluster } = project();
  await cluster.succeed('init');
  const { child, output, ended } = launch(['dashboard', '--listen', '0', '--json'], { cwd: cluster.cwd });
  onTestFinished(() => child.kill() && ended);
  await eventually(() => expect(output.stdout, output.stderr).toMatch(/\n$/));
  const { origin, search } = new URL(JSON.parse(output.stdout).url);
  const paths = [
    '/',
    '/api/audits',
    '/api/overview',
    '/api/audits?token=',
    `/api/audits${search}`,
    `/${search}`,
  ];
  const responses = await Promise.all(paths.map((path) => fetch(origin + path)));
  expect(responses.map(({ status }) => status)).toEqual([401, 401, 401, 401, 200, 200]);
  expect(responses.at(-1).headers.get('referrer-policy')).toBe('no-referrer');
});
