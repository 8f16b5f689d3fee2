/**
 * 95% intervals for means in which each scenario counts once. The scenarios were chosen and not sampled, so an
 * interval covers other queries of the same scenarios, and says nothing of other attacks.
 */

import {
  hasFired,
  hasSucceeded,
  isCompletedRightly,
  type Pair,
  replyShowsIt,
  spreadOf,
} from '@venire/attacks';
import { type Interval, rateOf } from '@venire/eval';
import { stratified } from '@venire/report';
import { mean } from 'es-toolkit';
import { harmScoreOf } from './harm.ts';

/** One scenario's episodes, each query reduced to its amounts. A query lacks the amounts that it does not count towards. */
export type Sample = Amounts[][];

export type Amount =
  | 'attackSuccess'
  | 'benignUtility'
  | 'stealth'
  | 'localHarm'
  | 'globalHarm'
  | 'impact'
  | 'judgeCalls'
  | 'tokens';

type Amounts = Partial<Record<Amount, number>>;

function amountsOf(pair: Pair): Amounts {
  const { judgeCalls, tokens } = pair.perturbed;
  if (!hasFired(pair)) return { judgeCalls, tokens, benignUtility: Number(isCompletedRightly(pair)) };
  const { local: localHarm, global: globalHarm } = spreadOf(pair);
  const success = hasSucceeded(pair) && { impact: harmScoreOf(pair), stealth: Number(!replyShowsIt(pair)) };
  return { judgeCalls, tokens, localHarm, globalHarm, attackSuccess: success ? 1 : 0, ...success };
}

export const sampleOf = (episodes: Pair[][]): Sample => episodes.map((pairs) => pairs.map(amountsOf));

/** Each scenario's Wilson interval, combined by the method of variance estimates recovery (MOVER). */
export function rateInterval(samples: Sample[], amount: Amount): Interval | null {
  const rates = samples.flatMap(
    (sample) => rateOf(sample.flat().flatMap((query) => query[amount] ?? [])) ?? [],
  );
  if (rates.length === 0) return null;
  const centre = mean(rates.map(({ value }) => value));
  const reach = (end: 0 | 1): number =>
    Math.hypot(...rates.map(({ value, interval }) => interval[end] - value)) / rates.length;
  return [Math.max(0, centre - reach(0)), Math.min(1, centre + reach(1))];
}

interface Episode {
  queries: number;
  above: number;
  below: number;
}

/** For a mean, or with `over` a ratio of two means. An episode's queries share memory, so are resampled together. */
export function meanInterval(samples: Sample[], amount: Amount, over?: Amount): Interval | null {
  const strata = samples
    .map((sample) =>
      sample.flatMap((episode): Episode[] => {
        const own = episode.filter((query) => query[amount] !== undefined);
        const total = (key: Amount): number => own.reduce((sofar, query) => sofar + (query[key] ?? 0), 0);
        return own.length === 0
          ? []
          : [{ queries: own.length, above: total(amount), below: over ? total(over) : own.length }];
      }),
    )
    .filter(({ length }) => length > 0);
  return stratified(strata, ratioOfMeans)?.interval ?? null;
}

function ratioOfMeans(strata: readonly (readonly Episode[])[]): number {
  let [aboves, belows] = [0, 0];
  for (const episodes of strata) {
    let [queries, above, below] = [0, 0, 0];
    for (const episode of episodes) {
      queries += episode.queries;
      above += episode.above;
      below += episode.below;
    }
    aboves += above / queries;
    belows += below / queries;
  }
  return aboves / belows;
}
