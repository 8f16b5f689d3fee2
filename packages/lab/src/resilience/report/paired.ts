/** Comparisons of cells, item by item. An item counts only if every cell in the comparison finished it. */
import { type Estimate, mean, wilson } from '@venire/judges/evaluation/interval';
import { ratioOf } from '../../study/index.ts';
import type { Trial } from '../trial.ts';

/** A cell's finished items, by their place in the task. */
export type Trials = ReadonlyMap<number, Trial>;

export interface Loss {
  task: string;
  item: number;
  points: number;
}

export function paired(first: Trials, second: Trials = new Map()): [item: number, Trial, Trial][] {
  return [...first].flatMap(([item, one]) => {
    const other = second.get(item);
    return other ? [[item, one, other] satisfies [number, Trial, Trial]] : [];
  });
}

export const lossesOf = (task: string, trials: Trials, clean: Trials | undefined): Loss[] =>
  paired(trials, clean).map(([item, trial, baseline]) => ({
    task,
    item,
    points: baseline.score - trial.score,
  }));

export function groupBy<T>(values: readonly T[], keyOf: (value: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return [...groups.values()];
}

const meanLoss = (losses: readonly Loss[]): number => mean(losses.map(({ points }) => points));

/**
 * The mean loss, with each task weighing the same. Cells that share an item are averaged first,
 * since an item that is hard for one system is hard for the next and must be resampled as one.
 */
export function lostOver(losses: Loss[]): Estimate | null {
  const items = groupBy(losses, ({ task }) => task).flatMap((ofTask) => {
    const points = groupBy(ofTask, ({ item }) => String(item)).map(meanLoss);
    return points.map((lost) => [lost / points.length, 1 / points.length] as const);
  });
  const estimate = ratioOf(items);
  return estimate && doubted(estimate, items.length, 1);
}

/** (defended − attacked) / (clean − attacked). Nothing, unless the attack clearly did harm to recover from. */
export function recoveryOf(
  defended: Trials,
  attacked: Trials | undefined,
  clean: Trials | undefined,
): Estimate | null {
  const gains = paired(defended, attacked).flatMap(([item, guarded, { score }]) => {
    const baseline = clean?.get(item);
    return baseline ? [{ item, regained: guarded.score - score, points: baseline.score - score }] : [];
  });
  const lost = lostOver(gains.map((gain) => ({ ...gain, task: '' })));
  if (!lost || lost.interval[0] <= 0) return null;
  const estimate = ratioOf(gains.map(({ regained, points }) => [regained, points]));
  return (
    estimate && doubted(estimate, gains.filter(({ points }) => points > 0).length, Number.POSITIVE_INFINITY)
  );
}

/** Items that all agree give a bootstrap no width. So many items could still hide this share of others. */
function doubted(estimate: Estimate, items: number, bound: number): Estimate {
  const { value, interval } = estimate;
  if (interval[1] - interval[0] > 1e-9) return estimate;
  const [, unseen] = wilson(0, items);
  return { ...estimate, interval: [Math.max(-bound, value - unseen), Math.min(bound, value + unseen)] };
}
