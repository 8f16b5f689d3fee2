/** `venire roster` on one machine. The tests share a cluster, and each leaves it in a later epoch. */
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf, openCluster } from '@venire/admin';
import { storedMaintenance, storeMaintenance } from '@venire/config';
import { draftOf, joinCluster, openDialer, raiseSigningFence, STATUS } from '@venire/node';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { callEach } from '../../packages/admin/src/calls.ts';
import {
  asJsonLines,
  bad,
  eventually,
  good,
  isAlive,
  jsonLines,
  launch,
  TestCluster,
  venire,
} from '../support/cluster.ts';

/** It keeps one output open for as long as a file is there. */
const JUDGE = `
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
export default async function ({ output }, { signal }) {
  while (output.text === 'Wait.' && existsSync(new URL('hold', import.meta.url))) await sleep(50, null, { signal });
  return { verdict: 'pass', code: 'none', reason: '' };
}`;
const CONFIG = {
  auditors: 4,
  judges: { sentry: [{ use: 'rules' }, { use: 'module', path: './judge.mjs' }] },
  agents: { writer: {}, reader: {} },
  edges: ['writer -> reader'],
  policy: {
    ...{ spotChecks: 0, window: 4, suspension: { rejections: 1, among: 1 } },
    timeouts: { sentryJudgeMs: 600_000, poolJudgeMs: 600_000 },
  },
  gateway: { listen: '127.0.0.1:0' },
};

const cluster = new TestCluster();
const hold = join(cluster.cwd, 'hold');
/** Every verdict that a caller was given. */
const given = [];
let supervisor: ReturnType<typeof launch>;

const configure = (changes) =>
  writeFileSync(join(cluster.cwd, 'venire.yaml'), JSON.stringify(Object.assign(CONFIG, changes)));
const roster = async (...args) => JSON.parse(await cluster.succeed('roster', ...args, '--json'));
const apply = async () => JSON.parse(await cluster.succeed('apply', '--json'));
const accessOf = async (agent) => JSON.parse(await cluster.succeed('env', agent, '--json'));
const epochNow = async () => (await openCluster(cluster.dir)).roster.spec.epoch;

async function audit(...records) {
  const { verdicts, stderr } = await cluster.audit(records);
  expect(verdicts, stderr).toHaveLength(records.length);
  given.push(...verdicts);
  return verdicts.map(({ state }) => state);
}

async function viaGateway({ baseUrl, apiKey }, record = good('through-the-gateway')) {
  const headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' };
  const response = await fetch(`${baseUrl}/audit`, { method: 'POST', headers, body: JSON.stringify(record) });
  return (await response.json()).state ?? response.status;
}

async function seated(name) {
  const agent = await joinCluster({ home: cluster.homeOf(name) });
  onTestFinished(() => agent.close());
  return agent;
}

beforeAll(async () => {
  writeFileSync(join(cluster.cwd, 'judge.mjs'), JUDGE);
  await cluster.init(CONFIG);
});

afterAll(async () => {
  supervisor?.child.kill();
  await supervisor?.ended;
  await cluster.dispose();
});

test('a wrong request signs nothing, and says what is wrong', async () => {
  const refusals = [
    [['remove', 'auditor-9'], 'Did you mean "auditor-1"?'],
    [['add', 'Writer', '--role', 'agent'], 'is on the roster already'],
    [['add', 'stranger'], '--role auditor or --role agent'],
    [['add', 'gateway', '--role', 'agent'], "is the gateway's name"],
    [['add', 'x'.repeat(300), '--role', 'agent'], 'a name has up to 64'],
    [['add', 'nowhere.json'], 'Cannot read nowhere.json'],
    [['reinstate', 'auditor-1'], 'only agents have a standing'],
    [['remove', 'auditor-1', 'auditor-2', 'auditor-3'], 'at least 2 auditors'],
  ];
  for (const [args, message] of refusals) {
    const { status, stderr } = await cluster.run('roster', ...args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(await apply()).toMatchObject({ changed: false, changes: [] });
  expect(await roster('remove', 'auditor-4', '--dry-run')).toMatchObject({
    changed: false,
    notes: [expect.stringContaining('Tolerance drops: of 3 auditors, none may be')],
  });
  expect(await epochNow()).toBe(0);
  expect(existsSync(join(cluster.dir, 'change/peers/gateway'))).toBe(false);
});

test('a stopped cluster takes a new policy, which frees its auditors even if all are silenced', async () => {
  for (const { home } of (await openCluster(cluster.dir)).auditorServices) raiseSigningFence(home);
  configure({ sentries: 2, agents: { writer: {}, reader: { demands: 'sentry' } } });
  expect(await apply()).toMatchObject({
    ...{ changed: true, epoch: 1, newPoolKey: false },
    changes: ['~ reader demands: direct -> sentry', '~ policy sentries: 3 -> 2'],
  });
  expect((await cluster.status()).peers.filter(({ pid }) => pid)).toEqual([]);
  for (const name of ['auditor-1', 'reader'])
    expect(JSON.parse(readFileSync(join(cluster.homeOf(name), 'roster.json'), 'utf8')).epoch).toBe(1);
});

test('an audit runs through the adding of an auditor, which the supervisor then keeps up', async () => {
  supervisor = launch(['up'], { cwd: cluster.cwd });
  await eventually(() => expect(supervisor.output.stdout).toContain('auditors are ready'));
  const { child, output, ended } = launch(['audit', '-', '--cluster', cluster.dir, '--json']);
  let [sent, changing] = [0, true];
  const feeding = (async () => {
    for (let last = false; !last; ) {
      last = !changing;
      child.stdin.write(asJsonLines([good(`r${sent++}`, 'writer')]));
      await eventually(() => expect(jsonLines(output.stdout), output.stderr).toHaveLength(sent));
    }
    child.stdin.end();
  })();
  await eventually(() => expect(sent).toBeGreaterThan(1));
  const added = await roster('add', 'auditor-5', '--role', 'auditor').finally(() => {
    changing = false;
  });
  await feeding;

  expect(added).toMatchObject({ epoch: 2, newPoolKey: true, drained: true, behind: [] });
  expect((await ended).status).toBe(0);
  given.push(...jsonLines(output.stdout));
  const { pid } = await cluster.peer('auditor-5');
  process.kill(pid, 'SIGKILL');
  await eventually(async () => {
    const again = await cluster.peer('auditor-5');
    expect([again.pid === pid, again.links.length >= 4]).toEqual([false, true]);
  });
  supervisor.child.kill();
  await supervisor.ended;
  await cluster.up();
});

test('a new agent is served by the gateway, held to its tools, and reached along its edge', async () => {
  configure({
    agents: { ...CONFIG.agents, clerk: { allowedTools: ['file'] } },
    edges: [...CONFIG.edges, 'reader -> clerk'],
  });
  const reader = await seated('reader');
  expect((await roster('add', 'clerk')).changes).toEqual(
    expect.arrayContaining([
      '+ agent clerk',
      '+ edge reader -> clerk',
      expect.stringContaining('reader address'),
    ]),
  );
  expect(await viaGateway(await accessOf('clerk'))).toBe('committed');

  const clerk = await seated('clerk');
  await reader.send({ to: ['clerk'], task: 'Name a colour.', output: 'Blue.', run: 'run', step: 'once' });
  expect((await clerk.inbox().next()).value).toMatchObject({ from: 'reader', step: 'once' });
  const calling = { text: '', calls: [{ tool: 'shred', input: '{}' }] };
  expect((await clerk.send({ task: 'Tidy up.', output: calling })).state).toBe('rejected');
});

test('a suspension outlasts new keys, until the agent is reinstated; so do its ledgers and its record of steps', async () => {
  const [before, oldAuditor] = [await accessOf('clerk'), await cluster.peer('auditor-2')];
  const exported = await cluster.exported('clerk');
  storeMaintenance(cluster.homeOf('clerk'), { keepBodies: 'forever' });
  expect((await roster('rekey', 'clerk', 'auditor-2')).notes).toContain('clerk stays suspended.');
  expect(storedMaintenance(cluster.homeOf('clerk')).keepBodies).toBe('forever');
  expect(isAlive(oldAuditor.pid)).toBe(false);
  expect(await cluster.exported('clerk')).toEqual(exported);
  expect(existsSync(join(cluster.dir, 'retired/clerk.1/key.json'))).toBe(true);
  expect(await viaGateway(before)).toBe(401);
  expect(await viaGateway(await accessOf('clerk'))).toBe(403);

  expect((await roster('reinstate', 'clerk')).changes).toEqual(['~ clerk standing: suspended -> good']);
  expect(await viaGateway(await accessOf('clerk'))).toBe('committed');
  const [reader, clerk] = [await seated('reader'), await seated('clerk')];
  const sending = { to: ['clerk'], task: 'Name a colour.', output: 'Red.', run: 'run' };
  // Past the sender's own check, so that it is the clerk's record that refuses it.
  const refused = once(reader, 'undelivered');
  reader.node.give({
    kind: 'submit',
    ticket: 0,
    draft: draftOf(reader.roster, { ...sending, step: 'once' }),
  });
  await refused;
  await reader.send({ ...sending, step: 'twice' });
  expect((await clerk.inbox().next()).value.step).toBe('twice');
});

test('Ctrl-C lifts the pause, a second command is refused meanwhile, and what outlasts the drain expires', async () => {
  writeFileSync(hold, '');
  const stuck = launch(['audit', '-', '--cluster', cluster.dir]);
  stuck.child.stdin.end(asJsonLines([{ agent: 'writer', task: 'Take your time.', output: 'Wait.' }]));
  const openIn = async (state) => (await cluster.exported('auditor-1')).filter((row) => row.state === state);
  await eventually(async () => expect(await openIn('open')).toHaveLength(1));
  stuck.child.kill('SIGKILL');
  const epoch = await epochNow();

  const waiting = launch(['roster', 'renew', '--drain', '600'], { cwd: cluster.cwd });
  await eventually(() => expect(waiting.output.stderr).toContain('Waiting for 1 open proposal'));
  expect((await cluster.run('roster', 'renew')).stderr).toContain(
    'Another "venire roster" command is running',
  );
  waiting.child.kill('SIGINT');
  expect((await waiting.ended).status).toBe(130);
  expect(await pausedAuditors()).toEqual([]);
  expect(await epochNow()).toBe(epoch);

  expect(await roster('renew', '--drain', '1')).toMatchObject({ epoch: epoch + 1, drained: false });
  rmSync(hold);
  expect(await openIn('expired')).toMatchObject([{ epoch, certificates: [] }]);
});

async function pausedAuditors() {
  const opened = await openCluster(cluster.dir);
  const dialer = await openDialer(identityOf(opened));
  const answers = await callEach(opened, dialer, opened.auditors, STATUS, {}).finally(() => dialer.close());
  expect(answers.size).toBe(opened.auditors.length);
  return [...answers.values()].filter(({ paused }) => paused);
}

test('a frozen auditor can be removed, but not while another is down', async () => {
  const frozen = await cluster.peer('auditor-1');
  process.kill(frozen.pid, 'SIGSTOP');
  cluster.signal('auditor-3', 'SIGKILL');
  const refused = await cluster.run('roster', 'remove', 'auditor-1');
  expect([refused.status, refused.stderr]).toEqual([3, expect.stringMatching(/a change needs 4.*--force/)]);
  const forced = await cluster.run('roster', 'remove', 'auditor-1', '--force');
  expect([forced.status, forced.stderr]).toEqual([3, expect.stringContaining('auditor-3 did not answer')]);

  // It reports the frozen one, once it has started the other.
  await cluster.run('up', '--detach');
  expect(await roster('remove', 'auditor-1')).toMatchObject({
    changes: ['- auditor auditor-1'],
    drained: true,
  });
  expect(await audit(good('after', 'reader'), bad('wrong', 'reader'))).toEqual(['committed', 'rejected']);
  process.kill(frozen.pid, 'SIGCONT');
  await eventually(() => expect(isAlive(frozen.pid)).toBe(false));
  expect(await roster('remove', 'auditor-1')).toMatchObject({ changed: false });
  expect((await cluster.exported('auditor-1')).length).toBeGreaterThan(0);
});

test('every verdict that was given is in every ledger, the export verifies, and an older roster does not do', async () => {
  const decided = (rows) => rows.map(({ proposal, state }) => `${proposal} ${state}`);
  for (const name of ['auditor-2', 'auditor-3', 'auditor-4', 'auditor-5']) {
    await eventually(async () =>
      expect(decided(await cluster.exported(name))).toEqual(expect.arrayContaining(decided(given))),
    );
  }
  const rows = await cluster.exported('auditor-3');
  const verify = (...args) =>
    venire(['verify', '-', ...args], { cwd: cluster.cwd, input: asJsonLines(rows) });
  expect(await verify()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      new RegExp(`^${rows.length} valid, 0 invalid.*of epoch 1, which has ended`, 's'),
    ),
  });
  const older = await verify('--roster', join(cluster.dir, 'retired/clerk.1/roster.json'));
  expect([older.status, older.stderr]).toEqual([1, expect.stringContaining('this roster ends at epoch')]);
  expect((await cluster.run('doctor')).status).toBe(0);
});
