/** Whom to audit when not everyone can be: the agents that amplify most, the most central ones, or any. */
import { influenceOf } from '@venire/config';
import { sum } from '@venire/eval';
import { configFor } from '../../finance/roster.ts';
import type { Study } from '../../study/index.ts';
import { type HarpSettings, harpCellsOf, readKey } from '../settings.ts';
import type { Pair } from '../trace.ts';
import { average, type HarpFigure, metricsOf } from './metrics.ts';
import { ALL, type Summary } from './summary.ts';

export interface Amplifier {
  agent: string;
  amplification: number;
  fired: number;
}

/** From the undefended runs in which one agent was the only target, or from the probes alone if there are any. */
export function amplifiersIn(settings: HarpSettings, { done }: Study<Pair[]>): Amplifier[] {
  const source = settings.probes.length > 0 ? { ...settings, scenarios: [] } : settings;
  const undefended = harpCellsOf(source).filter(({ treatment }) => treatment.defence === 'none');
  const pairs = done
    .filter(({ key }) => undefended.some(({ name }) => name === readKey(key).cell))
    .flatMap(({ value }) => value)
    .filter(({ targets }) => targets.agents.length === 1 && targets.tools.length === 0);
  return [...new Set(pairs.flatMap(({ targets }) => targets.agents))]
    .flatMap((agent) => {
      const { amplification, fired } = metricsOf(pairs.filter(({ targets }) => targets.agents[0] === agent));
      return amplification === null ? [] : { agent, amplification, fired };
    })
    .sort((a, b) => b.amplification - a.amplification);
}

export const subsetsOf = <T>(items: T[], size: number): T[][] =>
  size === 0
    ? [[]]
    : items.flatMap((item, at) => subsetsOf(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));

export interface Placement {
  by: 'amplification' | 'topology' | 'chance' | 'hindsight';
  /** Where agents tie there are several, and the figures are their means. */
  sets: string[][];
  attackSuccess: HarpFigure;
  globalHarm: HarpFigure;
  judgeCalls: HarpFigure;
}

const TIE = 1e-9;

/** Every set of one size has been run, so chance is an exact mean and no tie needs breaking. */
export function placementsOf(summaries: Summary[], amplifiers: Amplifier[]): Placement[] {
  const tried = summaries.filter(({ regime, audited }) => regime === ALL && audited);
  const { agents, edges } = configFor([], []);
  const influence = influenceOf(
    agents.map(({ name }) => name),
    edges,
  );
  const totalOf = (scores: [string, number][]) => (summary: Summary) =>
    sum(scores.map(([agent, score]) => (summary.audited?.includes(agent) ? score : 0)));
  const merits: Record<Placement['by'], (summary: Summary) => number> = {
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
