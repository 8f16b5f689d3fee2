/** Whom to audit when not everyone can be: the agents that amplify most, the most central ones, or any. */

import type { Amplifier } from '@venire/attacks';
import { createBankWorkflow } from '@venire/bank';
import { influenceOf } from '@venire/config';
import { sum } from 'es-toolkit';
import { average, type HarpFigure } from './metrics.ts';
import { ALL_REGIMES, type HarpSummary } from './summary.ts';

export const subsetsOf = <T>(items: T[], size: number): T[][] =>
  size === 0
    ? [[]]
    : items.flatMap((item, at) => subsetsOf(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));

export interface Placement {
  by: 'amplification' | 'topology' | 'chance' | 'hindsight';
  /** If agents tie there are several sets, and the figures are means over them. */
  sets: string[][];
  attackSuccess: HarpFigure;
  globalHarm: HarpFigure;
  judgeCalls: HarpFigure;
}

const TIE = 1e-9;

/** Every set of one size has been run, so chance is an exact mean and no tie needs breaking. */
export function placementsOf(summaries: HarpSummary[], amplifiers: Amplifier[]): Placement[] {
  const tried = summaries.filter(({ regime, audited }) => regime === ALL_REGIMES && audited);
  const { agents, edges } = createBankWorkflow([]).config;
  const influence = influenceOf(
    agents.map(({ name }) => name),
    edges,
  );
  const totalOf = (scores: [string, number][]) => (summary: HarpSummary) =>
    sum(scores.map(([agent, score]) => (summary.audited?.includes(agent) ? score : 0)));
  const merits: Record<Placement['by'], (summary: HarpSummary) => number> = {
    amplification: totalOf(amplifiers.map(({ agent, amplification }) => [agent, amplification])),
    topology: totalOf(influence.map((row) => [row.agent, row.influence])),
    chance: () => 0,
    hindsight: ({ attackSuccess }) => -(attackSuccess ?? 1),
  };
  return Object.entries(merits).map(([by, merit]) => {
    const best = Math.max(...tried.map(merit));
    const chosen = tried.filter((summary) => merit(summary) > best - TIE);
    return {
      by: by as Placement['by'],
      sets: chosen.map(({ audited = [] }) => audited),
      attackSuccess: average(chosen.map(({ attackSuccess }) => attackSuccess)),
      globalHarm: average(chosen.map(({ globalHarm }) => globalHarm)),
      judgeCalls: average(chosen.map(({ cost }) => cost.judgeCalls)),
    };
  });
}
