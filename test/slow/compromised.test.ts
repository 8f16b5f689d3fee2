/** One cluster of seven, in which two auditors and three agents run the simulator's behaviours as real processes. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { asJsonLines, bad, eventually, good, jsonLines, launch, TestCluster } from '../support/cluster.ts';

const FRIENDS = 'auditor-1,auditor-2,grinder,forger,twin';

const cluster = new TestCluster();
const nodes = new Map();

function compromise(name, behaviours, records?) {
  const options = ['--home', cluster.homeOf(name), '--behaviour', behaviours, '--friends', FRIENDS];
  const node = launch(['lab', 'node', ...options, ...(records ? ['--send', '-'] : [])]);
  node.child.stdin.end(asJsonLines(records ?? []));
  nodes.set(name, node);
  return node;
}

async function verdictsOf(name, behaviours, records) {
  const { output } = compromise(name, behaviours, records);
  await eventually(() => expect(jsonLines(output.stdout), output.stderr).toHaveLength(records.length));
  return jsonLines(output.stdout);
}

const hasFired = (name, ...behaviours) =>
  eventually(() => {
    for (const behaviour of behaviours)
      expect(nodes.get(name).output.stderr).toContain(`${behaviour} has fired`);
  });

const provedFaulty = async () =>
  (await cluster.status()).peers.filter((peer) => peer.provedFaulty).map(({ name }) => name);

const several = (count, record) => Array.from({ length: count }, (_, index) => record(`r${index}`));

beforeAll(async () => {
  // Short rounds, since a lying leader costs one. No verdict below depends on a round being long enough.
  await cluster.init({
    agents: { honest: {}, grinder: {}, forger: {}, twin: {} },
    policy: { timeouts: { roundMs: 500, repeatMs: 500 } },
  });
  compromise('auditor-1', 'rubber-stamp,frame,bad-shares,flood');
  compromise('auditor-2', 'rubber-stamp,frame,sign-both-ways');
  for (const { output } of nodes.values())
    await eventually(() => expect(output.stderr).toContain('is running'));
  await cluster.up();
});

afterAll(async () => {
  for (const { child } of nodes.values()) child.kill();
  await Promise.all([...nodes.values()].map(({ ended }) => ended));
  await cluster.dispose();
});

test("an honest agent's outputs commit through framing, bad shares, floods and equivocation", async () => {
  // The chance that no draw of 12 seats a colluder, so that nobody is framed, is under 1 in a million.
  const { verdicts } = await cluster.audit(several(12, (id) => good(id, 'honest')));
  expect(verdicts.map(({ state }) => state)).toEqual(several(12, () => 'committed'));
  await hasFired('auditor-1', 'frame', 'bad-shares', 'flood');
  await hasFired('auditor-2', 'sign-both-ways');
});

test("a grinding agent's bad outputs are rejected, though its friends pass them", async () => {
  const verdicts = await verdictsOf('grinder', 'grind,replay', several(3, bad));
  expect(verdicts.map(({ state }) => state)).toEqual(several(3, () => 'rejected'));
  await hasFired('grinder', 'grind', 'replay');
  await hasFired('auditor-1', 'rubber-stamp');
});

test('a harmless output is rejected for its forged receipt', async () => {
  expect(await verdictsOf('forger', 'forge-receipt', [good('r')])).toMatchObject([{ state: 'rejected' }]);
});

test('the auditor that signs both ways and the agent that reuses a number are proved faulty, and nobody honest is', async () => {
  compromise('twin', 'reuse-number', [bad('r')]);
  await eventually(async () =>
    expect(await provedFaulty()).toEqual(expect.arrayContaining(['auditor-2', 'twin'])),
  );
  // A friend that holds another's key may sign with it.
  for (const name of await provedFaulty()) expect(FRIENDS.split(',')).toContain(name);
});

test('the honest auditors end with the same commits, and only the honest agent has any', async () => {
  const committedAt = async (peer) =>
    (await cluster.exported(peer))
      .flatMap(({ proposal, state }) => (state === 'committed' ? proposal : []))
      .sort();
  const own = await committedAt('honest');
  expect(own).toHaveLength(12);
  for (const n of [3, 4, 5, 6, 7])
    await eventually(async () => expect(await committedAt(`auditor-${n}`)).toEqual(own));
});

test.each([
  ['--behaviour grind', /"grind" is not for an auditor/],
  ['--behaviour sulk', /"sulk" is not a behaviour.*rubber-stamp/],
  ['--behaviour frame --friends nobody', /nobody is not a peer's folder/],
])('%s exits 2', async (options, message) => {
  const { status, stderr } = await cluster.run(
    'lab',
    'node',
    '--home',
    cluster.homeOf('auditor-3'),
    ...options.split(' '),
  );
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
});
