/** The file and a stopped cluster's folder. Nothing here starts a process. */
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { edited, initialConfigIn, readSettings, storedMaintenance, YamlFile } from '@venire/config';
import { expect, onTestFinished, test } from 'vitest';
import { updateRecord } from '../src/cluster-record.ts';
import { openCluster } from '../src/folder.ts';
import { readGatewaySettings } from '../src/gateway-dir.ts';
import { initCluster } from '../src/init.ts';
import { backUp } from '../src/maintenance/backup.ts';
import { restore } from '../src/maintenance/restore.ts';
import { applyConfig } from '../src/settings/apply.ts';
import { carryOver } from '../src/settings/carry-over.ts';
import { driftOf } from '../src/settings/drift.ts';
import { memberChangesOf } from '../src/settings/member-changes.ts';
import { syncOwnSettings, syncSettings } from '../src/settings/sync.ts';

const OLD = fileURLToPath(new URL('../../../test/fixtures/edited-v1', import.meta.url));
const BASE = 'auditors: 1\nfaults: 0\nagents: { coder: {} }\n';
const forbidding = (phrase) => `${BASE}judges: { sentry: { use: rules, forbid: [${phrase}] } }\n`;
const launcher = () => expect.unreachable('no process is needed');

function project(root = mkdtempSync(join(tmpdir(), 'venire-test-'))) {
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [dir, path] = [join(root, '.venire'), join(root, 'venire.yaml')];
  const notices = [];
  const homeOf = (name) => join(dir, 'peers', name);
  return {
    root,
    dir,
    path,
    notices,
    homeOf,
    write: (text) => writeFileSync(path, text),
    apply: (options = {}) =>
      applyConfig(dir, { launcher, signal: new AbortController().signal, onNotice() {}, ...options }),
    start: async () => syncSettings(await openCluster(dir), launcher, (line) => notices.push(line)),
    drift: async () => driftOf(await openCluster(dir)),
    forbidden: () => readSettings(homeOf('auditor-1')).judging.forbid,
  };
}

async function made(text) {
  const one = project();
  if (text) one.write(text);
  const source = new YamlFile(text ?? '', one.path);
  await initCluster(one.dir, initialConfigIn(source), { source });
  return one;
}

test('apply brings every local setting into effect, and a dry run none', async () => {
  const one = await made(`${forbidding('a')}gateway: { listen: 0, shadow: true }`);
  const { listen } = readGatewaySettings(join(one.dir, 'gateway'));
  expect(await one.drift()).toMatchObject({ differences: [], problem: null });
  one.write(`${forbidding('b')}keepBodies: 7d
peers: { coder: { keepBodies: forever }, gateway: { drain: 9s } }
addresses: { auditor-1: /dns4/a1.example.org/tcp/4001 }
gateway: { listen: 0, tools: { pay: pool }, upstream: { baseUrl: "http://127.0.0.1:1/v1" } }`);

  const { differences } = await one.apply({ dryRun: true });
  expect(differences).toEqual(
    expect.arrayContaining([
      { change: '~ auditor-1 forbid: ["a"] -> ["b"]', effect: 'rolling-restart' },
      { change: '~ gateway shadow: true -> false', effect: 'rolling-restart' },
      { change: '~ auditor-1 keepBodies: unset -> 7d', effect: 'at-once' },
    ]),
  );
  expect((await one.drift()).differences).toHaveLength(differences.length);

  expect(await one.apply()).toMatchObject({ changed: true, newEpoch: false, unmet: [] });
  expect(one.forbidden()).toEqual(['b']);
  expect(readGatewaySettings(join(one.dir, 'gateway'))).toMatchObject({
    listen,
    shadow: false,
    tools: { pay: 'pool' },
    upstream: { baseUrl: 'http://127.0.0.1:1/v1' },
  });
  expect(storedMaintenance(one.homeOf('coder')).keepBodies).toBe('forever');
  expect(storedMaintenance(join(one.dir, 'gateway')).drain).toBe('9s');
  expect(readSettings(one.homeOf('coder')).addresses['auditor-1']).toBe('/dns4/a1.example.org/tcp/4001');
  expect(await one.apply()).toMatchObject({ changed: false, differences: [] });

  one.write(BASE);
  await one.apply();
  expect(readSettings(one.homeOf('coder')).addresses['auditor-1']).toBe(
    readSettings(one.homeOf('auditor-1')).listen,
  );
  expect([existsSync(join(one.dir, 'gateway')), existsSync(join(one.dir, 'retired/gateway.1'))]).toEqual([
    false,
    true,
  ]);
});

test('a start takes an edit, and refuses one that is invalid, cannot load or needs an epoch', async () => {
  const one = await made(forbidding('a'));
  for (const [text, why] of [
    [`${forbidding('b')}shadow: true`, 'line 5, shadow: unknown key'],
    [`${forbidding('b')}policy: { probation: 1 }`, 'Run "venire apply" first: ~ policy probation: 5 -> 1'],
    [`${forbidding('b')}peers: { codr: { drain: 1s } }`, 'there is no such peer. Did you mean "coder"?'],
    [
      `${BASE}judges: { sentry: { use: module, path: none.mjs } }\npolicy: { timeouts: { sentryJudgeMs: 10000, poolJudgeMs: 10000 } }`,
      'Nothing was changed. Cannot load the judge module',
    ],
  ]) {
    one.write(text);
    await expect(one.start()).rejects.toThrow(why);
    expect(one.forbidden()).toEqual(['a']);
  }
  one.write(forbidding('b'));
  await syncOwnSettings(one.dir, one.homeOf('auditor-1'), () => {});
  expect(one.forbidden()).toEqual(['b']);
  one.write(forbidding('a'));
  await one.start();
  expect(one.forbidden()).toEqual(['a']);
});

test('a cluster from the defaults follows the file once there is one', async () => {
  const one = await made();
  expect(await one.drift()).toMatchObject({ file: null, problem: null });
  one.write('judges: { pool: { use: rules, forbid: [a] } }');
  await one.start();
  expect(one.forbidden()).toEqual(['a']);
});

test('a cluster finds its file after a move, and says when it is gone', async () => {
  const one = await made(forbidding('a'));
  const copy = project();
  cpSync(one.root, copy.root, { recursive: true });
  copy.write(forbidding('b'));
  await copy.apply();
  expect([one.forbidden(), copy.forbidden()]).toEqual([['a'], ['b']]);

  const away = project();
  renameSync(one.dir, away.dir);
  expect(await away.drift()).toMatchObject({ file: one.path, differences: [] });
  const moved = join(away.root, 'moved.yaml');
  renameSync(one.path, moved);
  expect((await away.drift()).problem).toContain('is gone');
  await expect(away.apply()).rejects.toThrow('venire apply --config FILE');
  await away.start();
  expect([away.forbidden(), away.notices]).toEqual([['a'], [expect.stringContaining('is gone')]]);
  await away.apply({ config: moved });
  expect(await away.drift()).toMatchObject({ file: moved, problem: null });
});

test('a peer that is restored from before an edit starts with the edit', async () => {
  const one = await made(forbidding('a'));
  const backup = join(one.root, 'backup');
  await backUp(one.dir, backup);
  one.write(forbidding('b'));
  await one.apply();
  rmSync(one.homeOf('auditor-1'), { recursive: true });
  await restore(backup, one.dir, { only: ['auditor-1'] });
  await one.start();
  expect(one.forbidden()).toEqual(['b']);
});

const rosterOf = (auditors, agents) => ({
  auditors,
  spec: { auditors: auditors.map((name) => ({ name })), agents: agents.map((name) => ({ name })) },
  named: (name) => [...auditors, ...agents].includes(name),
});

test.each([
  ['an unchanged file undoes no command', { auditors: 3, agents: ['a', 'b'] }, [], []],
  ['a count that catches up changes nothing', { auditors: 2, agents: ['a', 'b'] }, [], []],
  ['a higher count adds auditors', { auditors: 4, agents: ['a', 'b'] }, ['auditor-4', 'auditor-5'], []],
  ['a lower count removes the last', { auditors: 1, agents: ['a', 'b'] }, [], ['auditor-3']],
  [
    'a list names the pool',
    { auditors: ['auditor-3', 'north'], agents: ['a', 'b'] },
    ['north'],
    ['auditor-1'],
  ],
  ['agents come and go with the file', { auditors: 3, agents: ['b', 'd'] }, ['d'], ['a']],
])('after "roster" has removed auditor-2 and b, and added c: %s', (_, now, joining, leaving) => {
  const rosters = [
    rosterOf(['auditor-1', 'auditor-2', 'auditor-3'], ['a', 'b']),
    rosterOf(['auditor-1', 'auditor-3'], ['a', 'c']),
  ];
  const cluster = { roster: rosters[1], chain: { rosters, at: (epoch) => rosters[epoch] } };
  const found = memberChangesOf(cluster, { auditors: 3, agents: ['a', 'b'] }, now);
  expect([found.joining.map(({ name }) => name), found.leaving]).toEqual([joining, leaving]);
  expect(found.notes.join()).toMatch(/b was removed by "venire roster".*c is not in the file/);
});

test('a folder of the last release starts as it is, and what was changed in it is carried over with the comments kept', async () => {
  const one = project();
  cpSync(join(OLD, 'cluster'), one.dir, { recursive: true });
  cpSync(join(OLD, 'venire.yaml'), one.path);
  const held = () => readFileSync(join(one.homeOf('auditor-2'), 'peer.json'), 'utf8');
  const before = held();
  await one.start();
  expect([held(), one.notices]).toEqual([before, [expect.stringContaining('venire apply')]]);

  const { file } = carryOver(await openCluster(one.dir), YamlFile.read(one.path, 'configuration'));
  expect(file.at([])).toMatchObject({
    auditors: [{ name: 'auditor-1' }, { name: 'auditor-2', judges: { concurrency: 4 } }],
    judges: { sentry: [{ forbid: ['ZEBRA-7', 'OKAPI'] }] },
    agents: { planner: { allowedTools: ['plan'] }, coder: { allowedTools: ['search'] } },
    gateway: { shadow: false, tools: { refund: 'pool' } },
    keepBodies: 'forever',
    peers: {
      'auditor-1': { drain: '4s' },
      'auditor-2': { addresses: { 'auditor-1': '/dns4/localhost/tcp/31500' } },
    },
  });
  for (const comment of ["The shop's cluster.", "the launch's code name", 'Until we trust the judges.'])
    expect(file.text).toContain(`# ${comment}`);
});

test('an edit of the file wins over an old folder that nobody has touched', async () => {
  const one = await made(forbidding('a'));
  updateRecord(one.dir, { source: undefined });
  one.write(forbidding('b'));
  utimesSync(one.path, new Date(), new Date(Date.now() + 60_000));
  expect(await one.apply()).toMatchObject({ carried: [] });
  expect(one.forbidden()).toEqual(['b']);
});

test('an old folder whose file is elsewhere is not given the defaults', async () => {
  const one = await made(BASE);
  updateRecord(one.dir, { source: undefined });
  mkdirSync(join(one.root, 'etc'));
  renameSync(one.path, join(one.root, 'etc/venire.yaml'));
  await expect(one.apply()).rejects.toThrow('Name it with --config');
});

test.each([
  ['only a comment', '# mine\n', ['a', 'b'], { a: { b: 1 } }],
  ['an empty key', 'a: # mine\n', ['a', 'b'], { a: { b: 1 } }],
  ['an anchor', 'a: &x { b: 0 } # mine\nc: *x\n', ['a', 'b'], { a: { b: 1 }, c: { b: 0 } }],
  [
    'a merge',
    'c: &x { a: { d: 0 } } # mine\n<<: *x\n',
    ['a', 'b'],
    { a: { b: 1, d: 0 }, c: { a: { d: 0 } } },
  ],
  ['CRLF', '# mine\r\na: 0\r\n', ['a'], { a: 1 }],
])('an edit of a file with %s changes one key, and keeps the comment', (_, text, path, expected) => {
  const file = edited(new YamlFile(text, 'venire.yaml'), path, 1);
  expect([file.at([]), file.text]).toEqual([expected, expect.stringContaining('# mine')]);
});

test('a file that has been emptied changes nothing, and {} gives the defaults', async () => {
  const one = await made('judges: { sentry: { use: rules, forbid: [a] } }');
  one.write('\n');
  await expect(one.apply()).rejects.toThrow('is empty');
  await expect(one.start()).rejects.toThrow('is empty');
  expect(one.forbidden()).toEqual(['a']);
  one.write('{}');
  await one.start();
  expect(one.forbidden() ?? []).toEqual([]);
});
