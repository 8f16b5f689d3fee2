/** Which rosters and calls a peer takes from the operator, and how it leaves and comes back. */
import { randomBytes } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  AgentPeer,
  adopt,
  awaitMembership,
  OFFER,
  openDialer,
  openMemberDir,
  PAUSE,
  raiseSigningFence,
  STATUS,
} from '@venire/node';
import { openChain } from '@venire/protocol';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/cluster.ts';
import { useEpochCluster } from '../support/epochs.ts';

const {
  cluster,
  hosts,
  agents,
  operator,
  start,
  targetOf,
  epochOf,
  send,
  bundleAfter,
  announce,
  change,
  linked,
} = useEpochCluster();

// The peers begin with an ended epoch behind them.
beforeAll(async () => {
  await send('good');
  await change();
});

test('a silent auditor takes part only in an epoch that was signed with its nonce', async () => {
  await linked();
  const home = cluster.homeOf('auditor-4');
  await hosts['auditor-4'].stop();
  raiseSigningFence(home);
  await expect(start('auditor-4')).rejects.toThrow('may have forgotten what it signed');
  const waiting = awaitMembership(home);
  const status = () => operator.dialer.call(targetOf('auditor-4'), STATUS, {});
  const { nonce } = await eventually(status);

  await change();
  await eventually(async () =>
    expect(await status()).toMatchObject({ phase: 'silent', epoch: operator.chain.epochs - 1 }),
  );
  await change({}, [nonce]);
  await waiting;
  await start('auditor-4');
  await linked();
});

test('a pause holds outputs back, and ends by itself if the operator is gone', async () => {
  await linked();
  const pause = (name, ms) =>
    operator.dialer.call(targetOf(name), PAUSE, { epoch: operator.chain.epochs - 1, ms });
  const isPaused = async (name) => (await operator.dialer.call(targetOf(name), STATUS, {})).paused;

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
  const request = { epoch: operator.chain.epochs - 1, ms: 1000 };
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
  const offer = (edition) => operator.dialer.call(targetOf('auditor-1'), OFFER, { edition });
  const first = await openChain(operator.chain.file.earlier[0], 'the first roster');
  expect(await offer((await bundleAfter(first)).edition)).toEqual({ epoch: operator.chain.epochs - 1 });

  let fork = await bundleAfter(first, { edges: [] });
  while (fork.signed.epochs <= operator.chain.epochs) fork = await bundleAfter(fork.signed);
  await expect(offer(fork.edition)).rejects.toThrow('has signed two histories');

  const { roster, directory } = (await bundleAfter(operator.chain)).edition;
  await expect(offer({ roster, directory: { ...directory, addresses: {} } })).rejects.toThrow(
    'not from the operator',
  );
  expect(hosts['auditor-1'].home.roster.id).toBe(operator.chain.current.id);
});

test('an install that was cut short leaves the old epoch in force, and is done again', async () => {
  await agents.bank.close();
  const home = cluster.homeOf('bank');
  const before = readFileSync(join(home, 'roster.json'));
  const { signed, edition } = await bundleAfter(operator.chain);
  const stale = await openMemberDir(home);
  await adopt(home, edition);
  expect(() => new AgentPeer(stale, { home })).toThrow('The roster changed as bank started');
  copyFileSync(join(home, 'roster.json'), join(home, 'roster.next.json'));
  writeFileSync(join(home, 'roster.json'), before);
  expect((await openMemberDir(home)).roster.id).toBe(operator.chain.current.id);

  operator.chain = signed;
  await announce(edition);
  await start('bank');
  await eventually(() => expect(epochOf('bank')).toBe(operator.chain.epochs - 1));
});

test('a peer that is removed stops and says so, whether it ran at the time or not', async () => {
  await linked();
  await agents.bank.close();
  await change({
    agents: operator.chain.current.spec.agents.filter(({ name }) => name === 'writer'),
    edges: [],
  });
  const removal = `the operator removed it in epoch ${operator.chain.epochs - 1}`;
  expect((await hosts.reader.stopped).message).toContain(removal);

  await start('bank');
  expect((await hosts.bank.stopped).message).toContain(removal);
  await expect(start('bank')).rejects.toThrow(removal);
  expect((await send('good')).state).toBe('committed');
});
