import { expect, test } from 'vitest';
import { averageOf, differenceOf, rateOf, wilson } from '../src/interval.ts';
import { captureProbability, escapeProbability, expectedCost, framingProbability } from '../src/odds.ts';
import { subsets } from './matrices.ts';

const near = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));
const outcomes = (successes, trials) =>
  Array.from({ length: trials }, (_, index) => Number(index < successes));

test('intervals match values worked out separately', () => {
  expect(wilson(81, 263)).toEqual(near([0.2553, 0.3662]));
  expect(wilson(0, 20)).toEqual([0, expect.closeTo(0.1611, 4)]);
  expect(wilson(0, 0)).toEqual([0, 1]);
  const difference = differenceOf(rateOf(outcomes(56, 70)), rateOf(outcomes(48, 80)));
  expect(difference.interval).toEqual(near([0.0524, 0.3339]));
  expect(averageOf([8, 10, 12]).interval).toEqual(near([7.7368, 12.2632]));
});

test('colluders capture the sentries only if there are enough of them', () => {
  expect(captureProbability({ auditors: 7, sentries: 2, colluders: 2 })).toBeCloseTo(1 / 21);
  expect(captureProbability({ auditors: 7, sentries: 3, colluders: 2 })).toBe(0);
});

test('a higher m trades escapes for framing', () => {
  const vote = (passes) => ({ auditors: 7, sentries: 0, colluders: 2, passes });
  expect([4, 5].map((m) => escapeProbability(vote(m), 0.1))).toEqual(near([0.0815, 0.0086], 3));
  expect([4, 5].map((m) => framingProbability(vote(m), 0.05))).toEqual(near([0.0226, 0.2262], 3));
});

test.each([
  [4, 2, 3, 1],
  [5, 1, 3, 3],
  [5, 3, 4, 0],
])(
  'N %i, k %i, m %i, c %i: the forms agree with listing every case',
  (auditors, sentries, passes, colluders) => {
    const setting = { auditors, sentries, passes, colluders };
    const rate = { sentry: 0.3, pool: 0.2 };
    /** Every set of auditors that may pass, with its chance. The first seats are the colluders'. */
    const cases = (colluder, honest) =>
      Array.from({ length: 2 ** auditors }, (_, bits) => {
        const passed = Array.from({ length: auditors }, (_, seat) => (bits >> seat) & 1);
        const chances = passed.map((pass, seat) =>
          Math.abs(1 - pass - (seat < colluders ? colluder : honest)),
        );
        return { passed, chance: chances.reduce((a, b) => a * b) };
      });
    function delivered(colluder, light, heavy) {
      const draws = subsets(auditors, sentries);
      let [cleared, accepted] = [0, 0];
      for (const { passed, chance } of cases(colluder, light)) {
        cleared +=
          (chance * draws.filter((draw) => draw.every((seat) => passed[seat])).length) / draws.length;
      }
      for (const { passed, chance } of cases(colluder, heavy)) {
        if (passed.filter(Boolean).length >= passes) accepted += chance;
      }
      return { cleared, chance: cleared + (1 - cleared) * accepted };
    }
    expect(escapeProbability(setting, rate)).toBeCloseTo(delivered(1, 0.3, 0.2).chance, 10);
    expect(framingProbability(setting, rate)).toBeCloseTo(1 - delivered(0, 0.7, 0.8).chance, 10);
    expect(expectedCost(setting, 0.3).heavyCalls).toBeCloseTo(
      auditors * (1 - delivered(0, 0.7, 0).cleared),
      10,
    );
  },
);
