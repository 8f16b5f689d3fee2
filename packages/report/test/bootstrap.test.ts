import { rateOf } from '@venire/eval';
import { Random } from '@venire/sim';
import { expect, test } from 'vitest';
import { meanOf, ratioOf, scoreOf } from '../src/bootstrap.ts';

const random = new Random('bootstrap');
const UNIFORM = Array.from({ length: 300 }, () => random.fraction());
const FEW = UNIFORM.slice(0, 10);

test('the interval of a mean is as wide as theory says, and follows its seed', () => {
  const { value, interval } = meanOf(UNIFORM);
  // A uniform variable has a variance of 1/12.
  const half = 1.96 * Math.sqrt(1 / 12 / 300);
  expect(interval[0]).toBeCloseTo(value - half, 2);
  expect(interval[1]).toBeCloseTo(value + half, 2);
  expect(meanOf(FEW)).toEqual(meanOf(FEW));
  expect(meanOf(FEW, 2)).not.toEqual(meanOf(FEW));
});

test("a ratio keeps each item's amounts together", () => {
  expect(ratioOf(FEW.map((amount) => [2 * amount, amount])).interval).toEqual([2, 2]);
});

test('there is no estimate from one item, or of a ratio whose denominator may be zero', () => {
  expect(meanOf([0.5])).toBeNull();
  expect(ratioOf([0, 0, 0].map((below) => [1, below]))).toBeNull();
  expect(ratioOf([0, 0, 1].map((below) => [1, below]))).toBeNull();
});

test('scores that are all alike still have an interval with a width', () => {
  expect(scoreOf([1, 1, 1])).toEqual(rateOf([1, 1, 1]));
  expect(scoreOf([0.5, 0.5]).interval[0]).toBeLessThan(0.2);
  expect(scoreOf([0.2, 0.4])).toEqual(meanOf([0.2, 0.4]));
});
