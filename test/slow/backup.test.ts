/** Going back in time, on real processes. */
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCluster } from '@venire/admin';
import { storeMaintenance } from '@venire/config';
import { isLocked, readHeartbeat } from '@venire/node';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, good, launch } from '../support/cluster.ts';
import { TestGateway } from '../support/gateway.ts';
import { AUDITORS, PATIENT, steeredJudges } from '../support/steered.ts';

const [FIRST, ...OTHERS] = AUDITORS;

async function started(timeouts = PATIENT) {
  const cluster = new TestGateway();
  const judges = steeredJudges(cluster.cwd);
  onTestFinished(() => cluster.dispose());
  await cluster.start({
    agents: { coder: { tier: 'pool' } },
    judges: { sentry: judges.config },
    policy: { probation: 0, spotChecks: 0, timeouts },
  });
  const audit = async (id) => (await cluster.ask('coder', '/audit', good(id))).json;
  return { cluster, judges, audit };
}

async function kill(cluster, name) {
  process.kill(readHeartbeat(cluster.homeOf(name)).pid, 'SIGKILL');
  await eventually(() => expect(isLocked(cluster.homeOf(name))).toBe(false));
}

async function query(cluster, name, epoch, sql) {
  const ledger = (await openCluster(cluster.dir)).ledgerOf({ name }, epoch);
  try {
    return ledger.connection.column(sql);
  } finally {
    ledger.close();
  }
}

const accusedIn = async (cluster, epoch) =>
  (await Promise.all(OTHERS.map((name) => query(cluster, name, epoch, 'SELECT accused FROM faults')))).flat();

function castsBallot(cluster) {
  const sql =
    "SELECT slot FROM facts JOIN proposals ON id = proposal WHERE state = 'open' AND slot = 'vote/ballot'";
  return eventually(async () => expect(await query(cluster, FIRST, 0, sql)).toHaveLength(1));
}

function startFirst(cluster) {
  const { child, output } = launch(['node', '--home', cluster.homeOf(FIRST), '--monitor', '0']);
  onTestFinished(() => void child.kill('SIGKILL'));
  return output;
}

/** The first auditor passes an output, in a vote that stays open, and then dies. Its judge would now dissent. */
async function passAndDie({ cluster, judges, audit }) {
  judges.hold(OTHERS);
  const verdict = audit('open');
  await castsBallot(cluster);
  await eventually(() => expect(OTHERS.filter(judges.wasAsked)).toEqual(OTHERS));
  await kill(cluster, FIRST);
  judges.dissent([FIRST]);
  return { verdict };
}

test('an auditor that goes back to a plain copy of its folder signs twice, and is proved faulty', async () => {
  const stage = await started();
  const { cluster, judges } = stage;
  const copy = join(cluster.cwd, 'copy');
  await kill(cluster, FIRST);
  cpSync(cluster.homeOf(FIRST), copy, { recursive: true });
  await cluster.up();
  const { verdict } = await passAndDie(stage);
  rmSync(cluster.homeOf(FIRST), { recursive: true });
  cpSync(copy, cluster.homeOf(FIRST), { recursive: true });
  // Or they might show it its own ballot before it hears from the producer.
  const pids = OTHERS.map((name) => readHeartbeat(cluster.homeOf(name)).pid);
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  startFirst(cluster);
  await castsBallot(cluster);
  for (const pid of pids) process.kill(pid, 'SIGCONT');
  await eventually(async () => expect(await accusedIn(cluster, 0)).toContain(0));
  judges.release(OTHERS);
  await verdict;
});

test('from a backup it signs nothing, and takes part again after a renewal, with all history', async () => {
  const stage = await started();
  const { cluster, judges, audit } = stage;
  await audit('before');
  await cluster.succeed('backup', 'monday');
  const { verdict } = await passAndDie(stage);
  await cluster.succeed('restore', 'monday', '--only', FIRST, '--replace');

  const output = startFirst(cluster);
  await eventually(() => expect(output.stderr).toContain('signs nothing'));
  const { url } = JSON.parse(output.stderr.split('\n')[0]);
  const probe = async (path) => (await fetch(url + path)).status;
  expect([await probe('/livez'), await probe('/readyz')]).toEqual([200, 503]);
  judges.release(OTHERS);
  expect((await verdict).state).toBe('committed');
  const signedFor = 'SELECT DISTINCT step FROM facts JOIN proposals ON id = proposal';
  expect(await query(cluster, FIRST, 0, signedFor)).toEqual(['before']);

  for (const path of OTHERS.map((name) => join(cluster.homeOf(name), 'peer.json'))) {
    const settings = JSON.parse(readFileSync(path, 'utf8'));
    settings.judging.pool = [{ use: 'rules', forbid: ['ZEBRA-7'] }];
    writeFileSync(path, JSON.stringify(settings));
  }
  await cluster.succeed('roster', 'renew');
  await eventually(async () => expect(await probe('/readyz')).toBe(200));
  judges.dissent([FIRST], false);
  // Now there is no quorum without it.
  await kill(cluster, 'auditor-4');
  const { state, ballots } = await audit('after');
  expect([state, ballots.map(({ auditor }) => auditor)]).toEqual([
    'committed',
    expect.arrayContaining([FIRST]),
  ]);
  expect([await accusedIn(cluster, 0), await accusedIn(cluster, 1)]).toEqual([[], []]);
  await eventually(async () =>
    expect(await query(cluster, FIRST, 0, 'SELECT state FROM proposals')).toEqual(['committed', 'committed']),
  );

  // The others have run through the change: the auditors with new judges, and the gateway with its old verdicts.
  const forbidden = await cluster.ask('coder', '/audit', { task: 'Name a code.', output: 'ZEBRA-7' });
  expect(forbidden.json.state).toBe('rejected');
  for (const id of ['before', 'after'])
    expect((await cluster.ask('coder', `/verdicts/${id}`)).json).toMatchObject({ id, state: 'committed' });
});

test('a whole machine comes back from its backup, and its peers prune old bodies by themselves', async () => {
  const { cluster, audit } = await started({ horizonMs: 1000 });
  await audit('before');
  await cluster.succeed('backup', 'monday');
  await audit('lost');
  await cluster.succeed('down');
  rmSync(cluster.dir, { recursive: true });

  await cluster.succeed('restore', 'monday');
  for (const name of [FIRST, 'coder']) storeMaintenance(cluster.homeOf(name), { keepBodies: '1s' });
  await cluster.up();
  await cluster.succeed('roster', 'renew');
  expect((await audit('after')).state).toBe('committed');
  const found = await Promise.all(['before', 'lost'].map((id) => cluster.ask('coder', `/verdicts/${id}`)));
  expect(found.map(({ status }) => status)).toEqual([200, 404]);

  for (const name of [FIRST, 'coder']) {
    await eventually(async () =>
      expect(await query(cluster, name, 0, 'SELECT proposal FROM bodies')).toEqual([]),
    );
    expect(await query(cluster, name, 0, 'SELECT path FROM certificates')).toEqual(['pool']);
  }
});
