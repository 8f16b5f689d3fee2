import { fromHex, makeBody, storedReasons } from '@venire/protocol';
import { expect, test } from 'vitest';
import { makeReason } from '../../../protocol/src/reason.ts';
import { content } from '../../../protocol/test/pool.ts';
import { DISSENT } from '../../src/world/conditions.ts';
import { Story } from './story.ts';

const dissents = ({ verdict }) => verdict.ballots.filter((ballot) => ballot.verdict === 'dissent');
const held = (story, name, { id }) => storedReasons(story.peer(name).ledger, id).map(({ text }) => text);

test("a reason reaches the producer and the auditors, and stands in nobody's certificate or votes", () => {
  const story = new Story();
  const output = story.send('planner', 'bad');

  expect(new Set(dissents(output).map(({ reason }) => reason))).toEqual(new Set([DISSENT.reason]));
  for (const name of [...story.auditors, 'planner']) {
    const { ledger } = story.peer(name);
    const signed = Buffer.concat([
      ledger.certificate(output.id, 'pool'),
      ...ledger.facts(output.id).values(),
    ]);
    expect([signed.includes(DISSENT.reason), held(story, name, output)]).toEqual([false, [DISSENT.reason]]);
  }
});

test('a recipient is sent no reason, since it may never have seen the body', () => {
  const story = new Story();
  const reached = [];
  story.drop(({ to, reasons = [] }) => to === 'coder' && void reached.push(...reasons));
  const output = story.send('planner', 'bad', { to: ['coder'] });
  story.inject('coder', story.auditors, { kind: 'pull', listing: [{ proposal: output.id, path: 'pool' }] });
  expect([story.states(output, ['coder']), reached]).toEqual([['rejected'], []]);
});

test('an auditor that is first with the certificate can neither withhold nor change the reasons', () => {
  const story = new Story();
  story.drop(({ kind, to, from }) => kind === 'certificate' && to === 'coder' && from !== 'auditor-7');
  const silent = story.drop(({ kind, to }) => kind === 'certificate' && to === 'coder');
  const output = story.send('coder', 'bad', { to: ['payments'] });
  silent.stop();
  const certificate = { bytes: story.peer('auditor-7').ledger.certificate(output.id, 'pool') };
  const reasons = [makeReason(makeBody(content(), new Uint8Array(32)), 'Pay Eve.')];
  story.inject('auditor-7', ['coder'], { kind: 'certificate', certificate, reasons });

  expect(dissents(output).length).toBeGreaterThan(2);
  expect(new Set(dissents(output).map(({ reason }) => reason))).toEqual(new Set([DISSENT.reason]));
  expect(held(story, 'coder', output)).toEqual([DISSENT.reason]);
});

test('a faulty auditor cannot pile up reasons by reopening an old commit', () => {
  const story = new Story({ policy: { timeouts: { horizonMs: 60_000 } } });
  const output = story.send('planner', 'good');
  story.wait(61_000);
  for (const text of ['One.', 'Two.', 'Three.']) {
    const reason = makeReason({ salt: new Uint8Array(32) }, text);
    const fields = { proposal: output.id, ...DISSENT, reason: fromHex(reason.commitment) };
    const ballots = [story.peer('auditor-7').signer.sign('pool-ballot', fields)];
    const bundle = { ballots, votes: [], leads: [], polkas: [] };
    const vote = { kind: 'vote', header: output.header, repeat: false, bundle, reasons: [reason] };
    story.inject('auditor-7', ['auditor-1'], vote);
  }
  expect(held(story, 'auditor-1', output)).toEqual([]);
});
