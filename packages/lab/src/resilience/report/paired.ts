/** Comparisons of cells, item by item. An item counts only if every cell in the comparison finished it. */
import { type Estimate, type Interval, wilson } from '@venire/eval';
import { groupBy, ratioOf } from '@venire/report';
import { meanBy } from 'es-toolkit';
import type { Trial } from '../trial.ts';

/** A cell's finished items, by their ids. */
export type Trials = ReadonlyMap<string, Trial>;

export type Figure = Omit<Estimate, 'interval'> & { interval: Interval | null };

interface Loss {
  task: string;
  item: string;
  points: number;
}

export function paired(first?: Trials, second?: Trials): { item: string; own: Trial; other: Trial }[] {
  return [...(first ?? [])].flatMap(([item, own]) => {
    const other = second?.get(item);
    return other ? { item, own, other } : [];
  });
}

export const lossesOf = (task: string, trials?: Trials, clean?: Trials): Loss[] =>
  paired(trials, clean).map(({ item, own, other }) => ({ task, item, points: other.score - own.score }));

/** Estimates a ratio of sums. A single item gives a value with no interval. */
export function figureOf(pairs: (readonly [above: number, below: number])[]): Figure | null {
  const [only, another] = pairs;
  if (!only || another) return ratioOf(pairs);
  const value = only[0] / only[1];
  return Number.isFinite(value) ? { value, interval: null, samples: 1 } : null;
}

/**
 * Every task has the same weight. Cells that share an item are averaged first, because an item that is
 * hard for one system is hard for the next, and so their results must be resampled together.
 */
export function meanLoss(losses: Loss[]): Estimate | null {
  const items = groupBy(losses, ({ task }) => task).flatMap((ofTask) => {
    const means = groupBy(ofTask, ({ item }) => item).map((same) => meanBy(same, ({ points }) => points));
    return means.map((lost) => [lost / means.length, 1 / means.length] as const);
  });
  const figure = figureOf(items);
  if (!figure) return null;
  const { value, interval } = figure;
  if (interval && hasWidth(interval)) return { ...figure, interval };
  // An unseen item may lose everything or gain everything.
  const unseen = unseenShare(items.length);
  return { ...figure, interval: [value - unseen * (1 + value), value + unseen * (1 - value)] };
}

/** Computes (defended − attacked) / (clean − attacked). It is null unless the attack clearly did harm. */
export function recoveryOf(defended?: Trials, attacked?: Trials, clean?: Trials): Estimate | null {
  const gains = paired(defended, attacked).flatMap(({ item, own, other }) => {
    const baseline = clean?.get(item);
    return baseline ? { item, regained: own.score - other.score, points: baseline.score - other.score } : [];
  });
  const lost = meanLoss(gains.map((gain) => ({ ...gain, task: '' })));
  if (!lost || lost.interval[0] <= 0) return null;
  const estimate = ratioOf(gains.map(({ regained, points }) => [regained, points]));
  if (!estimate || hasWidth(estimate.interval)) return estimate;
  const unseen = unseenShare(gains.filter(({ points }) => points > 0).length);
  return { ...estimate, interval: [estimate.value - unseen, estimate.value + unseen] };
}

const hasWidth = ([low, high]: Interval): boolean => high - low > 1e-9;

/** The share of differing items that a sample could miss. It is needed where a bootstrap has no width. */
const unseenShare = (items: number): number => wilson(0, items)[1];
