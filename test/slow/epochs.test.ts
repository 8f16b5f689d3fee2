/** The peers' side of a change of roster, with an operator that is careless on purpose: it drains nothing. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  AgentPeer,
  adopt,
  awaitMembership,
  type Dialer,
  draftOf,
  joinCluster,
  OFFER,
  openDialer,
  openMemberDir,
  PAUSE,
  raiseSigningFence,
  STATUS,
  startAuditor,
} from '@venire/node';
import {
  type Chain,
  ed25519Signer,
  fromHex,
  openChain,
  parseBody,
  type Sign,
  signDirectory,
  signRoster,
  toHex,
} from '@venire/protocol';
import { readChain } from '@venire/verify';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { createBareLibp2p } from '../../packages/node/src/network/libp2p.ts';
import { Network } from '../../packages/node/src/network/network.ts';
import { eventually, TestCluster } from '../support/cluster.ts';

const networkStarts = vi.spyOn(Network.prototype, 'start');
const AUDITORS = ['auditor-1', 'auditor-2', 'auditor-3', 'auditor-4'];
const cluster = new TestCluster();
const hosts = {};
const agents = {};
/** While it is set, no judge answers. */
let held: PromiseWithResolvers<void> | undefined;
let chain: Chain;
let dialer: Dialer;
let sign: Sign;
let addresses: Record<string, string>;

const judge =
  (objectsTo) =>
  async ({ output }) => {
    await held?.promise;
    return { verdict: objectsTo.test(output.text) ? 'dissent' : 'pass', code: 'none', reason: '' };
  };

async function start(name) {
  const home = cluster.homeOf(name);
  if (AUDITORS.includes(name)) {
    hosts[name] = await startAuditor(await openMemberDir(home), {
      judges: { sentry: judge(/^bad$/), pool: judge(/^bad/) },
    });
  } else {
    agents[name] = await joinCluster({ home, tools: ({ input }) => input });
    hosts[name] = agents[name].node;
  }
}

const targetOf = (name) => ({ key: toHex(chain.at(0).named(name).key), address: addresses[name] });
const epochOf = (name) => hosts[name].home.roster.terms.epoch;
const send = (output, more = {}) => agents.writer.send({ task: 'Say it.', output, ...more });
const read = async (name) => {
  for await (const message of agents[name].inbox()) return message;
};

async function editionAfter(after, changes = {}, resumes = []) {
  const { terms, id } = after.current;
  // Every agent's place changes, so that nothing passes by keeping an index.
  const moved = [...terms.agents.slice(1), terms.agents[0]];
  const next = { ...terms, epoch: terms.epoch + 1, predecessor: id, agents: moved, ...changes };
  const roster = await signRoster(next, sign, { after });
  const signed = await openChain(roster, 'the new roster');
  return {
    signed,
    edition: {
      roster,
      directory: signDirectory(signed.current.id, { addresses, viewers: [], resumes }, sign),
    },
  };
}

/** A peer's port closes for a moment at each change, so an operator tries again. */
const announce = (edition) => eventually(() => dialer.call(targetOf('auditor-2'), OFFER, { edition }));

/** Tells one auditor, and waits until all who run have heard. */
async function change(changes = {}, resumes = []) {
  const { signed, edition } = await editionAfter(chain, changes, resumes);
  chain = signed;
  await announce(edition);
  await eventually(() => {
    for (const [name, host] of Object.entries(hosts))
      if (host.running) expect(epochOf(name)).toBe(chain.epochs - 1);
  });
}

const linked = () =>
  eventually(() => {
    for (const host of Object.values(hosts)) if (host.running) expect(host.reachable).toBe(4);
  });

beforeAll(async () => {
  await cluster.init({
    auditors: 4,
    agents: { bank: { hosts: ['echo'] }, reader: {}, writer: {} },
    edges: ['writer -> reader'],
    policy: { probation: 0, spotChecks: 0 },
  });
  const identity = fromHex(JSON.parse(readFileSync(join(cluster.dir, 'operator.json'), 'utf8')).identity);
  [sign, dialer] = [ed25519Signer(identity), await openDialer(identity)];
  chain = await readChain(join(cluster.dir, 'roster.json'));
  // The last agent has no listener, and needs one once it moves up the roster.
  const path = join(cluster.homeOf('writer'), 'peer.json');
  const settings = JSON.parse(readFileSync(path, 'utf8'));
  const listen = settings.addresses.reader.replace(/\d+$/, (port) => Number(port) + 1);
  writeFileSync(path, JSON.stringify({ ...settings, listen }));
  addresses = { ...settings.addresses, writer: listen };
  for (const name of [...AUDITORS, 'bank', 'reader', 'writer']) await start(name);
  await linked();
});

afterAll(async () => {
  await Promise.all([dialer.close(), ...Object.values(hosts).map((host) => host.stop())]);
  await cluster.dispose();
});

test('what was open at the change expires, and its caller gets a verdict from the new epoch', async () => {
  held = Promise.withResolvers();
  const sending = send('caught open', { to: ['reader'] });
  await eventually(() => expect(hosts['auditor-1'].ledger.queue('open')).toHaveLength(1));
  const [expired] = hosts['auditor-1'].ledger.queue('open');
  await change();
  held.resolve();

  const { proposal, state } = await sending;
  expect(state).toBe('committed');
  expect(await read('reader')).toMatchObject({ proposal, from: 'writer', output: { text: 'caught open' } });
  expect(hosts['auditor-1'].ledgers.find(expired)).toMatchObject({ epoch: 0, row: { state: 'open' } });
});

test('a message that had arrived is still read, and its step stays taken', async () => {
  const again = { to: ['reader'], run: 'one', step: 'pay' };
  const { proposal } = await send('arrived', again);
  await eventually(() => expect(hosts.reader.ledger.queue('inbox')).toHaveLength(1));
  await change();

  expect((await read('reader')).output.text).toBe('arrived');
  expect((await send('arrived', again)).proposal).toBe(proposal);
  await expect(send('a second time', again)).rejects.toThrow('went to reader already');
  // As from a sender that has lost its ledger.
  const undelivered = once(agents.writer, 'undelivered');
  const draft = draftOf(agents.writer.roster, { task: 'Say it.', output: 'a second time', ...again });
  hosts.writer.give({ kind: 'submit', ticket: 0, draft });
  const [refused] = await undelivered;
  expect(parseBody(hosts.writer.ledger.body(refused)).output.text).toBe('a second time');
  await send('another step', { to: ['reader'] });
  expect((await read('reader')).output.text).toBe('another step');
});

test('a commit whose recipient was away is audited again under the new roster, and delivered', async () => {
  await agents.reader.close();
  const old = await send('never arrived', { to: ['reader'] });
  await change();
  await change();
  await start('reader');

  const message = await read('reader');
  expect(message.output.text).toBe('never arrived');
  expect(message.proposal).not.toBe(old.proposal);
  expect(epochOf('reader')).toBe(chain.epochs - 1);
});

test('a second try does not get the old verdict once the commit that took its place is revoked', async () => {
  const again = () => send('bad for the pool alone', { to: ['reader'], run: 'one', step: 'twice-proposed' });
  await linked();
  await agents.reader.close();
  expect((await again()).state).toBe('committed');
  await change();
  await start('reader');

  const revoked = once(agents.writer, 'revoked');
  agents.reader.challenge((await read('reader')).proposal);
  await revoked;
  await expect(again()).rejects.toThrow('was revoked');
});

test("a receipt from an ended epoch stays attested, and a message goes as the producer's own word", async () => {
  const receipt = await agents.writer.call('bank', { run: 'two', tool: 'echo', input: '"hello"' });
  await send('upstream', { to: ['reader'], run: 'two' });
  const message = await read('reader');
  await change();

  expect((await send('good', { run: 'two', evidence: [receipt] })).state).toBe('committed');
  const citing = { task: 'Say it.', output: 'good', run: 'two', evidence: [message] };
  expect((await agents.reader.send(citing)).state).toBe('committed');

  const { policy } = chain.current.terms;
  await change({ policy: { ...policy, attestedEvidence: true } });
  await expect(agents.reader.send(citing)).rejects.toThrow('signed under an earlier roster');
  expect((await send('good', { run: 'two', evidence: [receipt] })).state).toBe('committed');
  const stolen = { task: 'Say it.', output: 'good', run: 'two', evidence: [receipt] };
  await expect(agents.reader.send(stolen)).rejects.toThrow('signed under an earlier roster');
  expect((await send('good', { run: 'three', evidence: [receipt] })).ballots[0].code).toBe('bad-evidence');
  await change({ policy });
});

test('an auditor that was down through two changes catches up, with every verdict that it missed', async () => {
  await linked();
  await hosts['auditor-1'].stop();
  const missed = [await send('good'), await send('bad')];
  await change();
  missed.push(await send('good'));
  await change();
  await start('auditor-1');

  await eventually(() => {
    const states = missed.map(({ proposal }) => hosts['auditor-1'].ledgers.find(proposal)?.row.state);
    expect(states).toEqual(['committed', 'rejected', 'committed']);
  });
  await linked();
});

test('a verdict that was reached while its producer was cut off is not reached again', async () => {
  await linked();
  held = Promise.withResolvers();
  const sending = send('bad', { tier: 'pool' });
  await eventually(() => {
    for (const name of AUDITORS) expect(hosts[name].ledger.queue('open')).toHaveLength(1);
  });
  const [proposal] = hosts.writer.ledger.queue('open');
  await networkStarts.mock.contexts.findLast(({ home }) => home.name === 'writer').stop();
  held.resolve();
  await eventually(() => expect(hosts['auditor-2'].ledger.proposal(proposal).state).toBe('rejected'));

  const { signed, edition } = await editionAfter(chain);
  chain = signed;
  await announce(edition);
  // Its network comes back only with the new epoch, so it is told over a node of its own.
  const node = await createBareLibp2p({
    identity: hosts.writer.home.identity,
    listen: null,
    admits: () => false,
  });
  await hosts.writer.rpc.attach(node);
  await node.start();
  onTestFinished(() => node.stop());

  expect(await sending).toMatchObject({ proposal, state: 'rejected' });
});

test('a commit that its producer learns of only as history is still delivered', async () => {
  await linked();
  held = Promise.withResolvers();
  send('decided while away', { to: ['reader'], tier: 'pool' }).catch(() => {});
  await eventually(() => {
    for (const name of AUDITORS) expect(hosts[name].ledger.queue('open')).toHaveLength(1);
  });
  const [proposal] = hosts.writer.ledger.queue('open');
  await agents.writer.close();
  held.resolve();
  await eventually(() => expect(hosts['auditor-2'].ledger.proposal(proposal).state).toBe('committed'));
  await change();
  await start('writer');

  expect((await read('reader')).output.text).toBe('decided while away');
});

test('an undelivered commit that was revoked while its producer was away gets no second audit', async () => {
  await linked();
  await agents.reader.close();
  const { proposal, path } = await send('bad on a closer look', { to: ['reader'] });
  expect(path).toBe('sentry');
  held = Promise.withResolvers();
  agents.writer.challenge(proposal);
  await eventually(() => {
    for (const name of AUDITORS) expect(hosts[name].ledger.facts(proposal).has('joined')).toBe(true);
  });
  await agents.writer.close();
  held.resolve();
  await eventually(() => {
    for (const name of AUDITORS) expect(hosts[name].ledger.proposal(proposal).state).toBe('revoked');
  });
  await change();
  await start('writer');

  expect(await once(agents.writer, 'undelivered')).toEqual([proposal]);
  expect(hosts.writer.ledger.highestNumber(hosts.writer.home.self.index)).toBe(0);
  await start('reader');
  await eventually(() => expect(epochOf('reader')).toBe(chain.epochs - 1));
});

test('a listener that hears of a commit which an ended epoch never delivered finds its step free', async () => {
  await linked();
  await agents.reader.close();
  const again = { to: ['reader'], run: 'four', step: 'pay' };
  const { proposal } = await send('bad on a closer look', again);
  agents.writer.challenge(proposal);
  await once(agents.writer, 'revoked');
  const corrected = new Promise((resolve) =>
    agents.writer.once('undelivered', () => resolve(send('corrected', again))),
  );
  await Promise.all([change(), corrected]);
  await start('reader');
  expect((await read('reader')).output.text).toBe('corrected');
});

test('a second try with a receipt from an ended epoch gets the first verdict', async () => {
  const receipt = await agents.writer.call('bank', { run: 'five', tool: 'echo', input: '"hello"' });
  await change();
  const again = () => send('good', { to: ['reader'], run: 'five', step: 'pay', evidence: [receipt] });
  const { proposal } = await again();
  expect(await again()).toMatchObject({ proposal, state: 'committed' });
  expect((await read('reader')).proposal).toBe(proposal);
});

test('a silent auditor takes part only in an epoch that was signed with its nonce', async () => {
  await linked();
  const home = cluster.homeOf('auditor-4');
  await hosts['auditor-4'].stop();
  raiseSigningFence(home);
  await expect(start('auditor-4')).rejects.toThrow('may have forgotten what it signed');
  const waiting = awaitMembership(home);
  const status = () => dialer.call(targetOf('auditor-4'), STATUS, {});
  const { nonce } = await eventually(status);

  await change();
  await eventually(async () =>
    expect(await status()).toMatchObject({ phase: 'silent', epoch: chain.epochs - 1 }),
  );
  await change({}, [nonce]);
  await waiting;
  await start('auditor-4');
  await linked();
});

test('a pause holds outputs back, and ends by itself if the operator is gone', async () => {
  await linked();
  const pause = (name, ms) => dialer.call(targetOf(name), PAUSE, { epoch: chain.epochs - 1, ms });
  const isPaused = async (name) => (await dialer.call(targetOf(name), STATUS, {})).paused;

  await pause('auditor-1', 100_000);
  await eventually(async () => expect(await isPaused('auditor-1')).toBe(true));
  expect(await isPaused('writer')).toBe(false);

  await pause('auditor-2', 100_000);
  await eventually(async () => expect(await isPaused('writer')).toBe(true));
  const before = hosts.writer.ledger.highestNumber(hosts.writer.home.self.index);
  const sending = send('good');
  await isPaused('writer');
  expect(hosts.writer.ledger.highestNumber(hosts.writer.home.self.index)).toBe(before);

  await Promise.all(['auditor-1', 'auditor-2'].map((name) => pause(name, 50)));
  expect((await sending).state).toBe('committed');
});

test('only the operator may pause or ask, and a stranger cannot even call', async () => {
  const request = { epoch: chain.epochs - 1, ms: 1000 };
  for (const caller of ['writer', 'auditor-3']) {
    const { rpc } = hosts[caller];
    await expect(rpc.call(targetOf('auditor-1'), PAUSE, request)).rejects.toThrow('does not take "pause"');
    await expect(rpc.call(targetOf('auditor-1'), STATUS, {})).rejects.toThrow('does not take "status"');
  }
  const stranger = await openDialer(randomBytes(32));
  onTestFinished(() => stranger.close());
  await expect(stranger.call(targetOf('auditor-1'), STATUS, {})).rejects.toThrow('did not answer');
});

test('a peer never goes back, or over to a fork, or to addresses that the operator did not sign', async () => {
  const offer = (edition) => dialer.call(targetOf('auditor-1'), OFFER, { edition });
  const first = await openChain(chain.file.earlier[0], 'the first roster');
  expect(await offer((await editionAfter(first)).edition)).toEqual({ epoch: chain.epochs - 1 });

  let fork = await editionAfter(first, { edges: [] });
  while (fork.signed.epochs <= chain.epochs) fork = await editionAfter(fork.signed);
  await expect(offer(fork.edition)).rejects.toThrow('has signed two histories');

  const { roster, directory } = (await editionAfter(chain)).edition;
  await expect(offer({ roster, directory: { ...directory, addresses: {} } })).rejects.toThrow(
    'not from the operator',
  );
  expect(hosts['auditor-1'].home.roster.id).toBe(chain.current.id);
});

test('an install that was cut short leaves the old epoch in force, and is done again', async () => {
  await agents.bank.close();
  const home = cluster.homeOf('bank');
  const before = readFileSync(join(home, 'roster.json'));
  const { signed, edition } = await editionAfter(chain);
  const stale = await openMemberDir(home);
  await adopt(home, edition);
  expect(() => new AgentPeer(stale, { home })).toThrow('The roster changed as bank started');
  copyFileSync(join(home, 'roster.json'), join(home, 'roster.next.json'));
  writeFileSync(join(home, 'roster.json'), before);
  expect((await openMemberDir(home)).roster.id).toBe(chain.current.id);

  chain = signed;
  await announce(edition);
  await start('bank');
  await eventually(() => expect(epochOf('bank')).toBe(chain.epochs - 1));
});

test('a peer that is removed stops and says so, whether it ran at the time or not', async () => {
  await linked();
  await agents.bank.close();
  await change({ agents: chain.current.terms.agents.filter(({ name }) => name === 'writer'), edges: [] });
  const removal = `the operator removed it in epoch ${chain.epochs - 1}`;
  expect((await hosts.reader.stopped).message).toContain(removal);

  await start('bank');
  expect((await hosts.bank.stopped).message).toContain(removal);
  await expect(start('bank')).rejects.toThrow(removal);
  expect((await send('good')).state).toBe('committed');
});
