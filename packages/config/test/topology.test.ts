import { expect, test } from 'vitest';
import { criticalAgents, influenceOf } from '../src/topology.ts';

test('the measures of a chain of three', () => {
  const ranking = influenceOf(
    ['c', 'b', 'a'],
    [
      ['a', 'b'],
      ['b', 'c'],
    ],
  );
  // a reaches both others, at distances 1 and 2. b reaches one of two, and lies on one of two ordered pairs' paths.
  expect(ranking).toEqual([
    { agent: 'b', degree: 0.5, betweenness: 0.5, closeness: 0.5, reach: 0.5, influence: 0.5 },
    {
      agent: 'a',
      degree: 0.25,
      betweenness: 0,
      closeness: expect.closeTo(2 / 3),
      reach: 1,
      influence: expect.closeTo(23 / 48),
    },
    { agent: 'c', degree: 0.25, betweenness: 0, closeness: 0, reach: 0, influence: 0.0625 },
  ]);
});

test("a star's hub is the first to be audited", () => {
  const edges = ['x', 'y', 'z'].flatMap((leaf) => [
    ['hub', leaf],
    [leaf, 'hub'],
  ]);
  const ranking = influenceOf(['x', 'y', 'z', 'hub'], edges);
  expect(ranking[0]).toMatchObject({ agent: 'hub', influence: 1 });
  expect([0, 0.25, 0.3, 1].map((share) => [...criticalAgents(ranking, share)])).toEqual([
    [],
    ['hub'],
    ['hub', 'x'],
    ['hub', 'x', 'y', 'z'],
  ]);
});

test.each([[['alone']], [['a', 'b']], [['constructor', 'toString', 'c']]])(
  'agents %j with no edges have no influence',
  (agents) => {
    expect(influenceOf(agents, []).map(({ influence }) => influence)).toEqual(agents.map(() => 0));
  },
);
