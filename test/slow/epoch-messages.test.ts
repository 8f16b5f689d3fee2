/** What becomes of audits, messages and receipts when the roster changes under them. */
import { once } from 'node:events';
import { draftOf } from '@venire/node';
import { parseBody } from '@venire/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createBareLibp2p } from '../../packages/node/src/network/libp2p.ts';
import { Network } from '../../packages/node/src/network/network.ts';
import { eventually } from '../support/cluster.ts';
import { AUDITORS, useEpochCluster } from '../support/epochs.ts';

const {
  cluster,
  hosts,
  agents,
  operator,
  start,
  holdJudges,
  epochOf,
  send,
  read,
  bundleAfter,
  announce,
  change,
  linked,
} = useEpochCluster();
const networkStarts = vi.spyOn(Network.prototype, 'start');

test('what was open at the change expires, and its caller gets a verdict from the new epoch', async () => {
  const held = holdJudges();
  const sending = send('caught open', { to: ['reader'] });
  await eventually(() => expect(hosts['auditor-1'].ledger.queue('open')).toHaveLength(1));
  const [expired] = hosts['auditor-1'].ledger.queue('open');
  await change();
  held.resolve();

  const { proposal, state } = await sending;
  expect(state).toBe('committed');
  expect(await read('reader')).toMatchObject({ proposal, from: 'writer', output: { text: 'caught open' } });
  const { ledgers } = hosts['auditor-1'];
  expect([0, 1].map((epoch) => ledgers.at(epoch).proposal(expired)?.state)).toEqual(['open', undefined]);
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
  expect(epochOf('reader')).toBe(operator.chain.epochs - 1);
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

  const { state, proposal } = await send('good', { run: 'two', evidence: [receipt] });
  expect(state).toBe('committed');
  const shown = JSON.parse(await cluster.succeed('ledger', 'show', proposal, '--peer', 'writer', '--json'));
  expect(shown.content.evidence).toMatchObject([{ kind: 'receipt', epoch: epochOf('writer') - 1 }]);
  const citing = { task: 'Say it.', output: 'good', run: 'two', evidence: [message] };
  expect((await agents.reader.send(citing)).state).toBe('committed');

  const { policy } = operator.chain.current.spec;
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
  const held = holdJudges();
  const sending = send('bad', { tier: 'pool' });
  await eventually(() => {
    for (const name of AUDITORS) expect(hosts[name].ledger.queue('open')).toHaveLength(1);
  });
  const [proposal] = hosts.writer.ledger.queue('open');
  // A caller gives up after 15 s without a quorum, and a busy machine may need longer for the vote and the change.
  const quorum = vi.spyOn(hosts.writer, 'hasQuorum', 'get').mockReturnValue(true);
  await networkStarts.mock.contexts.findLast(({ home }) => home.name === 'writer').stop();
  held.resolve();
  await eventually(() => expect(hosts['auditor-2'].ledger.proposal(proposal).state).toBe('rejected'));

  const { signed, edition } = await bundleAfter(operator.chain);
  operator.chain = signed;
  await announce(edition);
  await eventually(() => {
    for (const name of [...AUDITORS, 'bank', 'reader']) expect(epochOf(name)).toBe(signed.epochs - 1);
    for (const name of AUDITORS) expect(hosts[name].reachable).toBe(4);
  });
  // Its network comes back only with the new epoch, so it is told over a node of its own.
  const node = await createBareLibp2p({
    identity: hosts.writer.home.identity,
    listen: null,
    admits: () => false,
  });
  await hosts.writer.rpc.attach(node);
  await node.start();
  onTestFinished(() => node.stop());
  quorum.mockRestore();

  expect(await sending).toMatchObject({ proposal, state: 'rejected' });
});

test('a commit that its producer learns of only as history is still delivered', async () => {
  await linked();
  const held = holdJudges();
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
  const held = holdJudges();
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
  await eventually(() => expect(epochOf('reader')).toBe(operator.chain.epochs - 1));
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
