/** The life of one cluster on ten machines: seven auditors, two agents and the operator. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { eventually } from '../support/cluster.ts';
import { expectAgreement, statesAt } from './ledgers.ts';
import { Load } from './load.ts';
import { Machine } from './machine.ts';
import { Network } from './network.ts';

const CONFIG = {
  agents: { east: {}, west: {} },
  // Without probation, good outputs go on taking the sentries' path among the rejections.
  policy: { probation: 0 },
};

const network = new Network();
const on = (name) => new Machine(network, name);
const operator = on('operator');
const auditors = [1, 2, 3, 4, 5, 6, 7].map((number) => on(`auditor-${number}`));
const agents = [on('east'), on('west')];
const machines = [operator, ...auditors, ...agents];
const [honest, liar, sleeper] = [auditors.slice(0, 6), auditors[6], auditors[2]];
const namesOf = (some) => some.map(({ name }) => name);

/** Every load so far. The last two are running. */
const loads = [];
let east: Load;
let west: Load;

async function startLoad(agent) {
  const load = new Load(agent);
  loads.push(load);
  await load.decide(1);
  return load;
}

const agree = (among = auditors) => expectAgreement(operator, among, loads);

const allAnswer = async (some, path, status) => {
  for (const machine of some) await machine.answers(path, status);
};

/** Outputs that are sent before the links time out are numbered, and reach the auditors on the agent's side. */
async function expectNoVerdict(load) {
  const before = load.verdicts.length;
  load.send(4);
  const { status, stderr } = await load.ended;
  expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringMatching(/No quorum.*stays open/) });
  expect(load.verdicts).toHaveLength(before);
}

/** The states of what an auditor has come to hold. */
const newAt = async (auditor, before) =>
  [...(await statesAt(auditor))].flatMap(([proposal, state]) => (before.has(proposal) ? [] : state));

async function provedFaulty() {
  const { peers } = JSON.parse(await operator.succeed('status', '--json'));
  return namesOf(peers.filter((peer) => peer.provedFaulty));
}

const FOUR_OPEN = ['open', 'open', 'open', 'open'];

beforeAll(() => network.build(namesOf(machines)));
afterAll(() => network.dispose());

beforeEach(({ onTestFailed }) =>
  onTestFailed(() => {
    for (const { name, node } of auditors) {
      const lines = node?.output.stderr.split('\n').filter((line) => !line.includes('"event":"verdict"'));
      console.error(`--- ${name}\n${lines?.slice(-8).join('\n')}`);
    }
  }),
);

test('the ceremony founds a cluster, and no secret leaves its machine', async () => {
  writeFileSync(operator.pathOf('venire.yaml'), JSON.stringify(CONFIG));
  mkdirSync(operator.pathOf('cards'));
  const key = (await operator.succeed('ceremony', 'operator')).trim();
  for (const machine of [...auditors, ...agents]) {
    const details = auditors.includes(machine) ? ['--address', machine.address] : ['--role', 'agent'];
    const card = await machine.succeed('ceremony', 'card', machine.name, '--operator', key, ...details);
    writeFileSync(operator.pathOf('cards', `${machine.name}.json`), card);
  }
  for (const auditor of auditors) auditor.start();
  await allAnswer(auditors, '/livez', 200);
  await allAnswer(auditors, '/readyz', 503);

  await operator.succeed('ceremony', 'run', 'cards');
  for (const agent of agents) await agent.succeed('ceremony', 'join', '--via', auditors[3].address);
  await allAnswer(auditors, '/readyz', 200);

  for (const machine of machines) expect(machine.roster, machine.name).toEqual(operator.roster);
  const disks = machines.map((machine) => machine.readDisk());
  const secrets = disks.flatMap((disk) => [...disk.matchAll(/"(?:identity|share)": "(\w+)"/g)]);
  expect(secrets).toHaveLength(machines.length + auditors.length);
  for (const [, secret] of secrets) expect(disks.filter((disk) => disk.includes(secret))).toHaveLength(1);
});

test('two agents are audited at once', async () => {
  [east, west] = await Promise.all(agents.map(startLoad));
  await Promise.all([east.decide(40), west.decide(40)]);
  expect(new Set(east.verdicts.map(({ path }) => path))).toEqual(new Set(['sentry', 'pool']));
  await agree();
});

test('in a 5|2 partition the five keep deciding, and the two catch up when it heals', async () => {
  const [two, five] = [auditors.slice(0, 2), auditors.slice(2)];
  await east.during(async (progress) => {
    network.partition(namesOf([...five, east.machine]), namesOf([...two, west.machine]));
    await Promise.all([expectNoVerdict(west), progress()]);
  });
  await allAnswer(five, '/readyz', 200);
  await allAnswer(two, '/readyz', 503);

  const before = await Promise.all(two.map(statesAt));
  await east.decide(12);
  expect(await Promise.all(two.map(statesAt))).toEqual(before);

  network.heal();
  west = await startLoad(west.machine);
  await agree();
});

test('in a 4|3 partition nothing is decided, and what was open is decided once when it heals', async () => {
  const [four, three] = [auditors.slice(0, 4), auditors.slice(4)];
  const before = await statesAt(auditors[0]);
  network.partition(namesOf([...four, east.machine]), namesOf([...three, west.machine]));
  await Promise.all([east, west].map(expectNoVerdict));
  await allAnswer(auditors, '/readyz', 503);
  await allAnswer(auditors, '/livez', 200);
  for (const auditor of auditors)
    await eventually(async () => expect(await newAt(auditor, before), auditor.name).toEqual(FOUR_OPEN));

  network.heal();
  await allAnswer(auditors, '/readyz', 200);
  [east, west] = await Promise.all(agents.map(startLoad));
  await agree();
});

test('audits go on while a tenth of all packets are lost', async () => {
  network.lose(10);
  await Promise.all([east.decide(20), west.decide(20)]);
  expect(network.droppedPackets).toBeGreaterThan(50);
  network.heal();
  await agree();
});

test('audits go on through a rolling restart', async () => {
  await east.during(async (progress) => {
    for (const auditor of auditors) {
      await auditor.stop();
      auditor.start();
      await auditor.answers('/readyz', 200);
    }
    await progress();
  });
  await agree();
});

test('an auditor that signs both ways is proved faulty', async () => {
  await liar.stop();
  liar.start('sign-both-ways');
  await liar.answers('/readyz', 200);
  await east.during(() => eventually(async () => expect(await provedFaulty()).toEqual([liar.name])));
});

test('removing it fails while a remaining auditor is down, and the old epoch goes on', async () => {
  await sleeper.stop();
  const { status, stderr } = await operator.run('roster', 'remove', liar.name, '--deadline', '10');
  expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringContaining(sleeper.name) });
  expect(operator.roster.epoch).toBe(0);
  await east.decide(4);
  sleeper.start();
  await sleeper.answers('/readyz', 200);
});

test('it is removed under load, with a fresh pool key, and told so', async () => {
  const { poolKey } = operator.roster;
  await west.finish();
  await east.during(async (progress) => {
    await operator.succeed('roster', 'remove', liar.name);
    await progress();
  });
  expect(operator.roster.auditors.map(({ name }) => name)).toEqual(namesOf(honest));
  expect(operator.roster.poolKey).not.toBe(poolKey);
  const { status, stderr } = await liar.node.ended;
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/removed it in epoch 1/) });
  await agree(honest);
});

test('an auditor that is down through a change catches up, and so does an agent that missed two', async () => {
  await sleeper.stop();
  await east.during(async (progress) => {
    await operator.succeed('roster', 'renew');
    await progress();
  });
  expect([sleeper, west.machine].map(({ roster }) => roster.epoch)).toEqual([1, 0]);

  sleeper.start();
  await sleeper.answers('/readyz', 200);
  west = await startLoad(west.machine);
  for (const machine of [...honest, ...agents]) expect(machine.roster, machine.name).toEqual(operator.roster);
  await agree(honest);

  // Of the six that are left, five make a quorum: with another gone, nothing is decided without it.
  await honest[0].stop();
  await west.decide(4);
});
