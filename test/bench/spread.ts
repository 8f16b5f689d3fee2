export interface Spread {
  samples: number;
  meanMs: number;
  p50Ms: number;
  p99Ms: number;
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** By nearest rank, so that p99 of fewer than 100 samples is the largest. */
export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((percent / 100) * values.length) - 1] ?? Number.NaN;
}

export const spreadOf = (timesMs: number[]): Spread => ({
  samples: timesMs.length,
  meanMs: sum(timesMs) / timesMs.length,
  p50Ms: percentile(timesMs, 50),
  p99Ms: percentile(timesMs, 99),
});
