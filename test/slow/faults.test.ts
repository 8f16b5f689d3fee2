/** Faults on real processes. After each, no verdict is lost, nobody is proved faulty, and the ledgers agree. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, openCluster, statusOf } from '@venire/admin';
import { type AgentPeer, allProposals, joinCluster, readHeartbeat } from '@venire/node';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  asJsonLines,
  BIN,
  bad,
  eventually,
  good,
  jsonLines,
  launch,
  TestCluster,
} from '../support/cluster.ts';

const cluster = new TestCluster();
/** Every verdict that a caller has been given. */
const acknowledged = new Map();
let folder: Cluster;
let agent: AgentPeer;

async function audit(index) {
  const verdict = await agent.send(index % 4 === 3 ? bad() : good());
  expect(verdict.state).toBe(index % 4 === 3 ? 'rejected' : 'committed');
  acknowledged.set(verdict.proposal, verdict.state);
}

/** Keeps audits going while the fault runs its course. `progress` waits for a few more verdicts. */
async function underLoad(fault) {
  let [count, stopped] = [0, false];
  const load = Promise.all(
    [0, 1].map(async () => {
      // The pause leaves a restarting auditor some of the processor.
      while (!stopped) await Promise.all([audit(count++), sleep(400)]);
    }),
  );
  const progress = () => {
    const target = acknowledged.size + 4;
    return Promise.race([load, eventually(() => expect(acknowledged.size).toBeGreaterThanOrEqual(target))]);
  };
  try {
    await progress();
    await fault(progress);
  } finally {
    stopped = true;
    await load;
  }
}

const peer = (name) => readHeartbeat(cluster.homeOf(name));

async function kill(name) {
  process.kill(peer(name).pid, 'SIGKILL');
  await eventually(() => expect(peer(name)).toBeUndefined());
}

function statesAt(name) {
  const ledger = folder.ledgerOf(folder.peer(name));
  const states = new Map(Array.from(allProposals(ledger), ({ id, state }) => [id, state]));
  ledger.close();
  return states;
}

beforeAll(async () => {
  await cluster.init({
    agents: { steady: {}, batch: {} },
    policy: {
      probation: 0,
      timeouts: { sentryJudgeMs: 3000, marginMs: 1000, roundMs: 1000, repeatMs: 1000, syncMs: 1000 },
    },
  });
  await cluster.up();
  folder = await openCluster(cluster.dir);
  agent = await joinCluster({ home: cluster.homeOf('steady') });
});

afterEach(async () => {
  await eventually(() => {
    const [first, ...rest] = folder.auditors.map(({ name }) => statesAt(name));
    expect([...first.values()]).not.toContain('open');
    expect([...acknowledged].filter(([proposal, state]) => first.get(proposal) !== state)).toEqual([]);
    for (const states of rest) expect(states).toEqual(first);
  });
  expect(statusOf(folder).peers.filter(({ provedFaulty }) => provedFaulty)).toEqual([]);
});

afterAll(async () => {
  await agent?.close();
  await cluster.dispose();
});

test('kill -9 of an auditor under load, three times over', async () => {
  const pids = new Set();
  await underLoad(async (progress) => {
    for (let round = 0; round < 3; round++) {
      pids.add(peer('auditor-4').pid);
      await kill('auditor-4');
      await cluster.up();
      await progress();
    }
  });
  expect(pids.size).toBe(3);
});

test('kill -9 of a producer under load: it goes on without reusing a number', async () => {
  const { child, output, ended } = launch([
    'audit',
    '-',
    '--cluster',
    cluster.dir,
    '--json',
    '--concurrency',
    '6',
  ]);
  child.stdin.write(asJsonLines(Array.from({ length: 500 }, (_, index) => good(index, 'batch'))));
  await eventually(() => expect(output.stdout.split('\n').length).toBeGreaterThan(4));
  child.kill('SIGKILL');
  await ended;

  const { status, verdicts } = await cluster.audit([good('after', 'batch')]);
  expect(status).toBe(0);
  for (const { proposal, state } of [...jsonLines(output.stdout), ...verdicts])
    acknowledged.set(proposal, state);
});

test('a frozen auditor is left behind, and catches up when it thaws', async () => {
  const { pid } = peer('auditor-6');
  await underLoad(async (progress) => {
    process.kill(pid, 'SIGSTOP');
    try {
      await eventually(() => expect(peer('auditor-1').links).not.toContain('auditor-6'));
      await progress();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  });
  await eventually(() => expect(peer('auditor-6')).toMatchObject({ pid, responsive: true }));
});

test('an auditor that cannot write stops with a message, and the rest go on', async () => {
  await kill('auditor-2');
  // A limit on file size fails writes as a full disk does, and needs no privileges. It leaves an empty log 200 KB.
  folder.ledgerOf(folder.peer('auditor-2')).close({ checkpoint: true });
  const command = [process.execPath, BIN, 'node', '--home', cluster.homeOf('auditor-2')];
  const child = spawn('sh', ['-c', 'ulimit -f 400 && exec "$@"', 'sh', ...command]);
  onTestFinished(() => child.kill('SIGKILL'));
  let said = '';
  child.stderr.on('data', (text) => {
    said += text;
  });
  const closed = once(child, 'close');

  await underLoad(async (progress) => {
    expect((await closed)[0]).toBe(3);
    await progress();
  });
  expect(said).toMatch(/venire: auditor-2 has stopped: .*Nothing unstored was sent/);
  await cluster.up();
});

test('a damaged ledger stops its auditor with a message, until it is rebuilt', async () => {
  const path = join(cluster.homeOf('auditor-5'), 'ledger.db');
  await kill('auditor-5');
  // A new file, because a reader of this process's that is collected late would fold the old log into the old one.
  const damaged = readFileSync(path).fill(0x5a, 4096);
  for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true });
  writeFileSync(path, damaged);

  const refused = await cluster.run('up', '--detach');
  expect(refused.status).toBe(2);
  expect(refused.stderr).toContain(`${path} is damaged`);
  await audit(0);

  const { keptAs, certificates } = JSON.parse(
    await cluster.succeed('ledger', 'rebuild', '--peer', 'auditor-5', '--json'),
  );
  expect(existsSync(keptAs)).toBe(true);
  expect(certificates).toBeGreaterThanOrEqual(acknowledged.size);
  await cluster.up();
});

test('a second process on a folder is refused, and the first is unharmed', async () => {
  const { pid } = peer('auditor-1');
  const second = await cluster.run('node', '--home', cluster.homeOf('auditor-1'));
  expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining(`in use by process ${pid}`) });
  const rival = await cluster.audit([good('rival', 'steady')]);
  expect(rival).toMatchObject({
    status: 2,
    verdicts: [],
    stderr: expect.stringContaining(`in use by process ${process.pid}`),
  });
  expect(peer('auditor-1')).toMatchObject({ pid, responsive: true });
  await audit(0);
});

test('with three dead nothing commits, callers are told, and open audits end when the three return', async () => {
  await eventually(() => expect(agent.node.linked).toHaveLength(7));
  const names = ['auditor-1', 'auditor-3', 'auditor-7'];
  // Frozen first, so that the proposal is numbered while they still seem to be there.
  for (const name of names) process.kill(peer(name).pid, 'SIGSTOP');
  const stranded = agent.send(good()).catch((error) => error);
  const [proposal] = await eventually(() => {
    expect(agent.node.ledger.queue('open')).toHaveLength(1);
    return agent.node.ledger.queue('open');
  });
  for (const name of names) await kill(name);

  const refused = await cluster.audit([good('late', 'batch')]);
  expect(refused).toMatchObject({
    status: 3,
    verdicts: [],
    stderr: expect.stringContaining('No quorum: 4 of 7'),
  });
  expect(await stranded).toMatchObject({
    name: 'UnavailableError',
    message: expect.stringContaining('stays open'),
  });
  expect((await cluster.run('status')).status).toBe(3);
  expect(statesAt('auditor-2').get(proposal)).toBe('open');

  await cluster.up();
  acknowledged.set(proposal, 'committed');
});
