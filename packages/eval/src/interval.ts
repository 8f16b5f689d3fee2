/** 95% confidence intervals. */
import { mean, sum } from 'es-toolkit';

export type Interval = [low: number, high: number];

export interface Estimate {
  value: number;
  interval: Interval;
  /** The number of observations. */
  samples: number;
}

const Z = 1.959963984540054;

/** Wilson's score interval. Unlike the normal approximation, it has a width at no successes and at all. */
export function wilson(successes: number, trials: number): Interval {
  if (trials === 0) return [0, 1];
  const centre = (successes + Z ** 2 / 2) / (trials + Z ** 2);
  const spread = Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4);
  const half = (Z * spread) / (trials + Z ** 2);
  return [successes === 0 ? 0 : centre - half, successes === trials ? 1 : centre + half];
}

/** Outcomes may be probabilities. Those vary less than 0s and 1s do, so the interval is then too wide. */
export function rateOf(outcomes: readonly number[]): Estimate | null {
  const samples = outcomes.length;
  if (samples === 0) return null;
  const successes = Math.min(sum(outcomes), samples);
  return { value: successes / samples, interval: wilson(successes, samples), samples };
}

/** The difference of two independent rates, by Newcombe's hybrid score method. */
export function differenceOf(a: Estimate, b: Estimate): Estimate {
  const value = a.value - b.value;
  const below = Math.hypot(a.value - a.interval[0], b.interval[1] - b.value);
  const above = Math.hypot(a.interval[1] - a.value, b.value - b.interval[0]);
  return { value, interval: [value - below, value + above], samples: a.samples + b.samples };
}

/** The mean of non-negative amounts. The normal approximation is too narrow for fewer than about 30. */
export function averageOf(amounts: readonly number[]): Estimate | null {
  const samples = amounts.length;
  if (samples === 0) return null;
  const value = mean(amounts);
  const variance = sum(amounts.map((amount) => (amount - value) ** 2)) / Math.max(1, samples - 1);
  const half = Z * Math.sqrt(variance / samples);
  return { value, interval: [Math.max(0, value - half), value + half], samples };
}
