import { expect, test } from 'vitest';
import { structureOf } from '../../src/resilience/structure.ts';

/** `a>b` is one way, and `a=b` is both. */
function classOf(links) {
  const edges = links
    .split(' ')
    .flatMap(([from, sign, to]) => [[from, to], ...(sign === '=' ? [[to, from]] : [])]);
  return structureOf([], edges);
}

test.each([
  ['a>b b>c', 'linear'],
  ['c>b b>a', 'linear'],
  ['a>b b=c', 'linear'],
  ['a=b', 'flat'],
  ['a=b b=c', 'flat'],
  ['a=b b=c c=a', 'flat'],
  ['a>b b>c c>a', 'flat'],
  ['a>b a>c b=c', 'hierarchical'],
  ['a>b a>c', 'hierarchical'],
  ['b>a c>a', 'hierarchical'],
  ['a=b a=c a=d', 'hierarchical'],
  ['a>b b>c a>c', 'hierarchical'],
])('%s is %s', (links, structure) => {
  expect(classOf(links)).toBe(structure);
});

test('one agent is no structure, and agents that nothing joins are no system', () => {
  expect(structureOf(['a'], [['a', 'a']])).toBe('single');
  expect(() => classOf('a>b c>d')).toThrow('No edges join a to c');
  expect(() => structureOf([], [])).toThrow('no agent');
});
