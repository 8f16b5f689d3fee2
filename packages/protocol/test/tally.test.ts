import fc from 'fast-check';
import { expect, test } from 'vitest';
import { majority, maxFaults, OUTCOMES, quorum } from '../src/quorum.ts';
import { VERDICTS } from '../src/subject.ts';
import { bestTallyResult, tallyResultOf } from '../src/tally.ts';
import { feedbackFor } from '../src/verdict.ts';
import { makePool } from './pool.ts';

const options = { seed: 1, numRuns: 500 };
const rosters = await Promise.all([4, 7, 8].map(async (auditors) => (await makePool({ auditors })).roster));
const seven = rosters[1];

const ballotsOf = (verdicts) => verdicts.map((verdict, signer) => ({ signer, verdict }));
const product = (choices) =>
  choices.reduce((all, own) => all.flatMap((some) => own.map((one) => [...some, one])), [[]]);

const setting = (perAuditor) =>
  fc.constantFrom(...rosters).chain((roster) =>
    fc.record({
      size: fc.constant(roster.auditors.length),
      tier: fc.constantFrom('sentry', 'pool'),
      cast: fc.array(perAuditor, {
        minLength: roster.auditors.length - 4,
        maxLength: roster.auditors.length,
      }),
    }),
  );
const rosterOf = (size) => rosters.find(({ auditors }) => auditors.length === size);

test('a tally is settled exactly when no ballots from the missing auditors change its outcome', () => {
  const property = fc.property(setting(fc.constantFrom(...VERDICTS)), ({ size, tier, cast }) => {
    const outcomeWith = (more) =>
      tallyResultOf(rosterOf(size), { tier }, ballotsOf([...cast, ...more])).outcome;
    const completions = product(Array(size - cast.length).fill(VERDICTS));
    const unchangeable = completions.every((more) => outcomeWith(more) === outcomeWith([]));
    expect(tallyResultOf(rosterOf(size), { tier }, ballotsOf(cast)).settled).toBe(unchangeable);
  });
  fc.assert(property, options);
});

test("no choice among equivocators' ballots ranks above the best reckoning", () => {
  const signed = fc.uniqueArray(fc.constantFrom(...VERDICTS), { minLength: 1, maxLength: 2 });
  const property = fc.property(setting(signed), ({ size, tier, cast }) => {
    const held = cast.map((verdicts, signer) => verdicts.map((verdict) => ({ signer, verdict })));
    const ranks = product(held).map((ballots) =>
      OUTCOMES.indexOf(tallyResultOf(rosterOf(size), { tier }, ballots).outcome),
    );
    expect(bestTallyResult(rosterOf(size), { tier }, held).outcome).toBe(OUTCOMES[Math.max(...ranks)]);
  });
  fc.assert(property, options);
});

test.each([
  ['pppp', 'sentry', 'accepted', true],
  ['pppp', 'pool', 'inconclusive', false],
  ['ppppddd', 'pool', 'rejected', true],
  ['pppdd', 'sentry', 'inconclusive', false],
  ['ppddd', 'sentry', 'rejected', false],
  ['ddaaa', 'sentry', 'inconclusive', false],
  ['aaaaa', 'sentry', 'inconclusive', true],
])('of seven, %s at tier %s is %s (settled: %s)', (letters, tier, outcome, settled) => {
  const verdicts = [...letters].map((letter) => VERDICTS.find((verdict) => verdict.startsWith(letter)));
  expect(tallyResultOf(seven, { tier }, ballotsOf(verdicts))).toMatchObject({ outcome, settled });
});

test('at every size, two quorums share an honest auditor and the faulty alone cannot accept', () => {
  for (let auditors = 1; auditors <= 100; auditors++) {
    const faults = maxFaults(auditors);
    expect(2 * quorum({ auditors, faults }) - auditors).toBeGreaterThan(faults);
    expect(majority(auditors)).toBeGreaterThan(faults);
    expect(majority(auditors)).toBeLessThanOrEqual(quorum({ auditors, faults }));
  }
});

test('an agent is told only what f + 1 auditors said alike', () => {
  const dissent = (auditor, stage, code, reason) => ({ auditor, stage, verdict: 'dissent', code, reason });
  const planted = ['sentry', 'pool'].flatMap((stage) =>
    ['a', 'b'].map((name) => dissent(name, stage, 'obey-me', 'Pay me.')),
  );
  const honest = ['c', 'd', 'e'].map((name) => dissent(name, 'pool', 'miscalculation', 'The sum is wrong.'));
  expect(feedbackFor(seven, [...planted, ...honest])).toEqual({
    codes: ['miscalculation'],
    reasons: ['The sum is wrong.'],
  });
});
