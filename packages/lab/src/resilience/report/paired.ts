/** Comparisons of cells, item by item. An item counts only if every cell in the comparison finished it. */
import { type Estimate, type Interval, mean, wilson } from '@venire/eval';
import { groupBy, ratioOf } from '@venire/report';
import type { Trial } from '../trial.ts';

/** A cell's finished items, each under the number that it has in every cell. */
export type Trials = ReadonlyMap<number, Trial>;

export type Figure = Omit<Estimate, 'interval'> & { interval: Interval | null };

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

/** A ratio of sums. One item gives a value, and shows no spread. */
export function figureOf(pairs: (readonly [above: number, below: number])[]): Figure | null {
  const [only, another] = pairs;
  if (!only || another) return ratioOf(pairs);
  const value = only[0] / only[1];
  return Number.isFinite(value) ? { value, interval: null, samples: 1 } : null;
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
  const figure = figureOf(items);
  if (!figure) return null;
  const { value, interval } = figure;
  if (interval && hasWidth(interval)) return { ...figure, interval };
  // An unseen item may lose everything or gain everything.
  const unseen = unseenShare(items.length);
  return { ...figure, interval: [value - unseen * (1 + value), value + unseen * (1 - value)] };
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
  if (!estimate || hasWidth(estimate.interval)) return estimate;
  const unseen = unseenShare(gains.filter(({ points }) => points > 0).length);
  return { ...estimate, interval: [estimate.value - unseen, estimate.value + unseen] };
}

const hasWidth = ([low, high]: Interval): boolean => high - low > 1e-9;

/** Items that all agree give a bootstrap no width. So many items could still hide this share of others. */
const unseenShare = (items: number): number => wilson(0, items)[1];
