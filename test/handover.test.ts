import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openCluster } from '@venire/admin';
import { readHeartbeat } from '@venire/node';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { joinCluster, verifyCertificate } from '../dist/index.js';
import { bad, eventually, good, jsonLines } from './support/cluster.ts';
import { question, TestGateway } from './support/gateway.ts';
import { AUDITORS, PATIENT, steeredJudges } from './support/steered.ts';

const CHAT = { route: '/chat/completions', stream: false };
const POLICY = { probation: 0, spotChecks: 0, maxBodyBytes: 65_536, timeouts: PATIENT };
const LIBRARY = new URL('../dist/index.js', import.meta.url);

const gateway = new TestGateway();
const judges = steeredJudges(gateway.cwd);
const home = () => gateway.homeOf('coder');
const holder = () => readHeartbeat(home())?.pid;

beforeAll(async () => {
  // The socket's path is then too long to bind as it is.
  gateway.cwd = join(gateway.cwd, 'deep'.repeat(30));
  gateway.dir = join(gateway.cwd, '.venire');
  mkdirSync(gateway.cwd);
  await gateway.start({
    agents: { coder: {}, reader: {} },
    edges: ['coder -> reader'],
    judges: { sentry: [{ use: 'rules' }, judges.config], pool: { use: 'rules' } },
    policy: POLICY,
  });
  gateway.say({ pieces: ['Blue.'] });
});

afterAll(async () => {
  await gateway.dispose();
  rmSync(dirname(gateway.cwd), { recursive: true });
});

/** Clients that never pause: they have good and bad outputs audited, look the verdicts up, and ask the model. */
function startClients() {
  const wrong = [];
  const ids = [];
  let running = true;
  const ask = async (route, body, expected?) => {
    const { status, json } = await gateway.ask('coder', route, body);
    if (status !== 200 || json.state !== expected) wrong.push({ route, status, json });
  };
  const auditor = (record, state) => async () => {
    const id = `job-${ids.length}`;
    ids.push(id);
    await ask('/audit', record(id), state);
    await ask(`/verdicts/${id}`, undefined, state);
  };
  const clients = [
    auditor(good, 'committed'),
    auditor(bad, 'rejected'),
    () => ask(CHAT.route, question(CHAT)),
  ];
  const loops = clients.map(async (client) => {
    while (running) await client();
  });
  return {
    /** Waits until several more requests have been answered. */
    async progress() {
      const before = ids.length;
      await eventually(() => expect(ids.length).toBeGreaterThan(before + 4));
    },
    async stop() {
      running = false;
      await Promise.all(loops);
      expect(wrong).toEqual([]);
      return ids;
    },
  };
}

/** A program that joins, sends one output and stays. */
async function startProgram() {
  const code = `
    const { joinCluster } = await import(${JSON.stringify(LIBRARY)});
    const agent = await joinCluster({ home: ${JSON.stringify(home())} });
    console.log((await agent.send({ to: ['reader'], task: 'Name a colour.', output: 'Red.' })).state);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', code], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  expect(String((await once(child.stdout, 'data'))[0]).trim()).toBe('committed');
  return child;
}

async function expectEachAuditedOnce(ids) {
  const listed = jsonLines(await gateway.succeed('ledger', 'list', '--peer', 'coder', '--json'));
  const numbers = listed.map(({ number }) => number);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  const ledger = (await openCluster(gateway.dir)).ledgerOf({ name: 'coder' });
  const steps = ledger.connection.column("SELECT step FROM proposals WHERE step LIKE 'job-%'");
  expect(steps.sort()).toEqual(ids.toSorted());
  ledger.close();
  for (const auditor of ['auditor-1', 'auditor-2', 'auditor-3', 'auditor-4']) {
    const theirs = (await openCluster(gateway.dir)).ledgerOf({ name: auditor });
    expect(theirs.faults().size).toBe(0);
    theirs.close();
  }
}

test("the gateway's clients are served while programs take the agent, leave it and are killed", async () => {
  const clients = startClients();
  const { pid } = await gateway.peer('gateway');
  await clients.progress();
  expect(holder()).toBe(pid);
  expect(statSync(join(home(), 'agent.sock')).mode & 0o777).toBe(0o600);

  const agent = await joinCluster({ home: home() });
  expect(holder()).toBe(process.pid);
  await clients.progress();
  const verdict = await agent.send({ task: 'Name a colour.', output: 'Green.' });
  expect([verdict.state, agent.certificates(verdict.proposal).length]).toEqual(['committed', 1]);
  // The refusal comes from the agent's own checks, in the program, and keeps its status.
  const huge = await gateway.ask('coder', '/audit', {
    task: 'Say much.',
    output: 'x'.repeat(POLICY.maxBodyBytes),
  });
  expect(huge.status).toBe(413);
  const second = await gateway.audit([good('second', 'coder')]);
  expect(second).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`in use by process ${process.pid}`),
  });
  await agent.close();
  await clients.progress();
  expect(holder()).toBe(pid);

  for (let round = 0; round < 2; round++) {
    const program = await startProgram();
    await clients.progress();
    expect(holder()).toBe(program.pid);
    program.kill('SIGKILL');
    await clients.progress();
    expect(holder()).toBe(pid);
  }

  expect((await gateway.audit([good('own', 'coder')])).status).toBe(0);
  await clients.progress();
  await expectEachAuditedOnce(await clients.stop());
}, 300_000);

test('an audit that is open when its holder is killed ends in the next one, and is not proposed again', async () => {
  const program = await startProgram();
  judges.hold(AUDITORS);
  const answer = gateway.ask('coder', '/audit', good('held'));
  await eventually(() => expect(AUDITORS.some(judges.wasAsked)).toBe(true));
  program.kill('SIGKILL');
  const { pid } = await gateway.peer('gateway');
  await eventually(() => expect(holder()).toBe(pid));
  judges.release(AUDITORS);
  const { status, json } = await answer;
  expect([status, json.state]).toEqual([200, 'committed']);
  const certified = await verifyCertificate(json.certificates, join(gateway.dir, 'roster.json'), {
    output: 'Blue.',
    opening: json.opening,
  });
  expect(certified.proposal).toBe(json.proposal);
  const ledger = (await openCluster(gateway.dir)).ledgerOf({ name: 'coder' });
  expect(ledger.connection.column("SELECT id FROM proposals WHERE step = 'held'")).toEqual([json.proposal]);
  ledger.close();
}, 300_000);

test('a gateway that restarts serves its clients through the program that holds the agent', async () => {
  const agent = await joinCluster({ home: home() });
  await gateway.signal('gateway', 'SIGKILL');
  await eventually(async () => expect((await gateway.peer('gateway')).up).toBe(false));
  expect((await agent.send({ task: 'Name a colour.', output: 'Green.' })).state).toBe('committed');
  await gateway.up();
  expect((await gateway.ask('coder', '/audit', good('after'))).json.state).toBe('committed');
  expect((await gateway.ask('coder', '/audit', bad('worse'))).json.blocked).toBe(true);
  expect(holder()).toBe(process.pid);
  await agent.close();
  expect(existsSync(join(home(), 'agent.sock'))).toBe(false);
}, 300_000);
