import { expect, test } from 'vitest';
import { publicData } from '../../../test/support/public-data.ts';
import { readEvaluationInput } from '../src/input.ts';
import { recommend, split } from '../src/recommendation.ts';
import { choosePanel } from '../src/selection.ts';
import { matrixOf, times } from './matrices.ts';

const goal = { auditors: 4, faults: 1, slack: 0.01 };
const membersOf = (panel) => panel.seats.map(({ pool }) => pool).join('');

// Judges a to d catch everything and block a fifth of good outputs; e to h catch half and block none.
const matrix = matrixOf(
  [...'abcdefgh'],
  [
    ...times(20, 'error dddddddd'),
    ...times(20, 'error ddddpppp'),
    ...times(8, 'ok ddddpppp'),
    ...times(32, 'ok pppppppp'),
  ],
);

test('a budget changes the members, and k is the cheapest that f colluders cannot capture', () => {
  expect(membersOf(choosePanel(matrix, goal))).toBe('abcd');
  const panel = choosePanel(matrix, { ...goal, budget: 0.05 });
  expect(membersOf(panel)).toBe('efgh');
  expect(panel).toMatchObject({ sentries: 2, passes: 3 });
});

test('more sentries are chosen only when they catch more than the slack', () => {
  const divided = matrixOf([...'abcd'], ['error dddp', 'ok pppp']);
  expect(choosePanel(divided, goal).sentries).toBe(3);
  expect(choosePanel(divided, { ...goal, slack: 0.2 }).sentries).toBe(2);
});

test('no panel is offered when none keeps to the budget', () => {
  expect(
    choosePanel(matrixOf([...'abcd'], ['error dddd', 'ok dddd']), { ...goal, budget: 0.5 }),
  ).toBeUndefined();
});

test('with fewer judges than seats, a useless one gets none', () => {
  expect(membersOf(choosePanel(matrixOf([...'ab'], ['error pd', 'ok pp']), goal))).toBe('bbbb');
});

test('the halves are disjoint, balanced, and the same in any order of lines', () => {
  const ids = ({ items }) => items.map(({ id }) => id);
  const { choosing, reported } = split(matrix, 1);
  expect([...ids(choosing), ...ids(reported)].sort()).toEqual(ids(matrix).sort());
  expect(reported.items.filter(({ label }) => label === 'ok')).toHaveLength(20);
  expect(ids(split({ ...matrix, items: matrix.items.toReversed() }, 1).reported)).toEqual(ids(reported));
  expect(ids(split(matrix, 2).reported)).not.toEqual(ids(reported));
});

test('the reported half has no say in the choice', () => {
  const reported = new Set(split(matrix, 1).reported.items);
  const spoil = (item) => ({
    ...item,
    verdicts: new Map([...item.verdicts, ...[...'abcd'].map((name) => [name, { verdict: 'pass' }])]),
  });
  const items = matrix.items.map((item) => (reported.has(item) ? spoil(item) : item));
  const { report } = recommend({ ...matrix, items }, goal, 1, 1);
  expect(membersOf(report.panel)).toBe('abcd');
  expect(report.protocol.none.recall.value).toBe(0);
});

test('ReaLMistake gives the shares that the manual reports', async ({ skip }) => {
  const { matrix } = await readEvaluationInput(publicData('judges/realmistake.jsonl.gz', skip));
  const { report, kept } = recommend(matrix, { auditors: 7, faults: 2, slack: 0.01 }, 1, 1);
  expect(new Set(report.panel.seats.map(({ pool }) => pool)).size).toBe(7);
  expect(kept.shield).toEqual({ ofPicked: expect.closeTo(0.894, 3), ofBest: expect.closeTo(0.839, 3) });
});
