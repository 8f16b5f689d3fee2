import { cite } from '@venire/protocol';
import { expect, test } from 'vitest';
import { Story } from './story.ts';

function receiptFor(story, caller, run = 'run') {
  const request = { kind: 'call', call: 'call-1', run, tool: 'balance', input: '{}' };
  const [host, agent] = [story.peer('payments'), story.peer(caller)];
  agent.give({ kind: 'call', host: host.index, request });
  story.settle();
  host.give({ ...story.events('called', 'payments').at(-1), kind: 'answer', result: { output: '12' } });
  story.settle();
  return { kind: 'receipt', receipt: story.events('answered', caller).at(-1).answer.receipt.bytes };
}

const HEARSAY = { kind: 'tool', tool: 'search', input: '{}', output: '99' };
const codes = ({ verdict }) => [verdict.state, ...new Set(verdict.ballots.map(({ code }) => code))];

test("judges are told what is attested, and what is the producer's word", () => {
  const story = new Story();
  story.send('coder', 'good', { evidence: [receiptFor(story, 'coder'), HEARSAY] });
  expect(story.judgeCalls[0].subject.evidence).toMatchObject([
    { output: '12', attested: true },
    { output: '99', attested: false },
  ]);
});

test('forged receipts are rejected before any judge is asked', () => {
  const story = new Story({ compromised: { coder: ['forge-receipt'] } });
  for (let count = 0; count < 4; count++) {
    expect(codes(story.send('coder', 'good'))).toEqual(['rejected', 'bad-evidence']);
  }
  expect(story.judgeCalls).toEqual([]);
});

test.each([
  ['another caller', 'planner', 'run'],
  ['another run', 'coder', 'yesterday'],
])('a true receipt for %s is rejected', (_, caller, run) => {
  const story = new Story();
  const output = story.send('coder', 'good', { evidence: [receiptFor(story, caller, run)] });
  expect(codes(output)).toEqual(['rejected', 'bad-evidence']);
});

test("a hosted tool's result is rejected without its receipt, also beside a true one", () => {
  const story = new Story();
  const unsigned = { ...HEARSAY, tool: 'balance' };
  for (const evidence of [[unsigned], [receiptFor(story, 'coder'), unsigned]])
    expect(codes(story.send('coder', 'good', { evidence }))).toEqual(['rejected', 'unattested']);
  expect(story.judgeCalls).toEqual([]);
});

test('a policy can demand attested evidence', () => {
  const story = new Story({ policy: { attestedEvidence: true } });
  const send = (item) => codes(story.send('coder', 'good', { evidence: [item] }));
  expect(send(receiptFor(story, 'coder'))).toEqual(['committed', 'none']);
  expect(send(HEARSAY)).toEqual(['rejected', 'unattested']);
});

test.each([
  ['planner', true],
  ['scribe', false],
])("a citation of %s's output counts as attested: %s", (upstream, attested) => {
  const story = new Story();
  const parent = story.send(upstream, 'good', { to: ['coder'] });
  const [{ certificate, body }] = story.take('coder');
  story.send('coder', 'good', { parents: [parent.id], evidence: [cite(certificate.bytes, body)] });
  expect(story.judgeCalls.at(-1).subject.evidence).toMatchObject([{ agent: upstream, attested }]);
});
