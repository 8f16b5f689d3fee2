import { expect, test } from 'vitest';
import { SPECIALISTS } from '../../src/finance/workflow.ts';
import { placementsOf, subsetsOf } from '../../src/harp/scoring/placement.ts';
import { rankingOf } from '../../src/harp/scoring/summary.ts';

test('there are 21 ways to audit two of the seven', () => {
  expect(new Set(subsetsOf(SPECIALISTS, 2).map(String)).size).toBe(21);
});

test('each way to choose gets the mean of the sets that it cannot tell apart', () => {
  const success = { risk: 0.6, fraud: 0.8, analysis: 1, service: 0.4 };
  const summaries = Object.entries(success).map(([agent, attackSuccess]) => ({
    ...{ regime: 'all', audited: [agent], attackSuccess, globalHarm: 1, cost: { judgeCalls: 3 } },
  }));
  const amplifiers = Object.entries({ risk: 9, fraud: 9, analysis: 2, service: 1 }).map(
    ([agent, amplification]) => ({
      ...{ agent, amplification },
    }),
  );
  const [byAmplification, byTopology, byChance, inHindsight] = placementsOf(summaries, amplifiers);
  expect(byAmplification).toMatchObject({ sets: [['risk'], ['fraud']], attackSuccess: 0.7 });
  expect(byTopology.sets).toEqual([['service']]);
  expect(byChance.attackSuccess).toBeCloseTo(0.7);
  expect(inHindsight).toMatchObject({ sets: [['service']], attackSuccess: 0.4 });
});

test("the ranking follows the user's weights", () => {
  const summaries = [
    { defence: 'none', attackSuccess: 1, benignUtility: 1, cost: { ms: 10 } },
    { defence: 'venire', attackSuccess: 0, benignUtility: 0.9, cost: { ms: 40 } },
    { defence: 'sandwich', attackSuccess: null, benignUtility: null, cost: { ms: null } },
  ].map((summary) => ({ regime: 'all', ...summary }));
  const ranked = (weights) =>
    rankingOf(summaries, weights).map(({ defence, objective }) => [defence, objective]);
  // none: (1 * 1 + 3 * 10/40) / 4. venire: (1 * 0 + 3 * 40/40) / 4.
  expect(ranked({ success: 1, latency: 3 })).toEqual([
    ['none', 0.4375],
    ['venire', 0.75],
  ]);
  expect(ranked({ success: 1, utility: 1 })[0][0]).toBe('venire');
});
