/** 95% intervals by the percentile bootstrap. They err narrow under about 30 items. */
import { type Estimate, rateOf } from '@venire/eval';
import { Random } from '@venire/sim';
import { mean, sum } from 'es-toolkit';

const RESAMPLES = 2000;
const TAIL = 0.025;

/** Gains and losses that cancel leave a rounding error, whose sign must not decide whether an interval holds 0. */
const zeroed = (value: number): number => (Math.abs(value) < 1e-12 ? 0 : value);

/**
 * Each stratum is resampled by itself and keeps its size. The result is null for under two items, which show no
 * spread. It is also null if the statistic is not finite on the items or on more than a tail of their resamples,
 * because a ratio whose denominator may well be zero has no bounds.
 */
export function stratified<T>(
  strata: readonly (readonly T[])[],
  statistic: (strata: readonly (readonly T[])[]) => number,
  seed: number | string = 1,
): Estimate | null {
  if (strata.every((items) => items.length < 2)) return null;
  const value = zeroed(statistic(strata));
  if (!Number.isFinite(value)) return null;
  const random = new Random(seed);
  const resample = (items: readonly T[]): T[] => items.map(() => random.pick(items));
  const values = Array.from({ length: RESAMPLES }, () => zeroed(statistic(strata.map(resample))))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  if (values.length < RESAMPLES * (1 - TAIL)) return null;
  const cut = Math.floor(values.length * TAIL);
  const samples = sum(strata.map(({ length }) => length));
  return { value, interval: [values[cut] as number, values.at(-1 - cut) as number], samples };
}

export const meanOf = (values: readonly number[], seed?: number | string): Estimate | null =>
  stratified([values], ([drawn = []]) => mean(drawn), seed);

/** The ratio of two sums. An item's two amounts are resampled together. */
export const ratioOf = (pairs: readonly (readonly [above: number, below: number])[]): Estimate | null =>
  stratified(
    [pairs],
    ([drawn = []]) => sum(drawn.map(([above]) => above)) / sum(drawn.map(([, below]) => below)),
  );

/** The mean of scores from 0 to 1. Wilson's interval serves for passes and fails, and where none differ. */
export function scoreOf(scores: readonly number[]): Estimate | null {
  const isRate = scores.every((score) => score === 0 || score === 1);
  return isRate || new Set(scores).size === 1 ? rateOf(scores) : meanOf(scores);
}
