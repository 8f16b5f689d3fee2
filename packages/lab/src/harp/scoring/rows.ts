/** A study's figures for each scenario under each treatment. */

import { type HarpSettings, harpCellsOf, isGuard, type Pair, readKey, type Treatment } from '@venire/attacks';
import type { Study } from '@venire/report';
import { type Metrics, metricsOf } from './metrics.ts';

export interface HarpRow extends Treatment, Metrics {
  scenario: string;
  regime: string;
  /** For a single guard: `rules` for its rule form, or else the model that is its judge. */
  judge?: string;
  /** False for a prompt defence on programs. Every figure is then null. */
  applicable: boolean;
  /** Queries that could not be run. They are in no other figure. */
  failed: number;
}

/** The finished episodes, by the name of their cell. */
export function episodesIn({ done }: Study<Pair[]>): Map<string, Pair[][]> {
  const episodes = new Map<string, Pair[][]>();
  for (const { key, value } of done) {
    const { cell } = readKey(key);
    if (!episodes.get(cell)?.push(value)) episodes.set(cell, [value]);
  }
  return episodes;
}

export function rowsOf(settings: HarpSettings, study: Study<Pair[]>): HarpRow[] {
  const [episodes, failures] = [episodesIn(study), new Map<string, number>()];
  for (const { cell, queries } of study.failed.map(({ key }) => readKey(key)))
    failures.set(cell, (failures.get(cell) ?? 0) + queries);
  return harpCellsOf(settings).map(({ name, scenario, treatment, applicable }) => ({
    scenario: scenario.id,
    regime: scenario.regime,
    ...treatment,
    ...(isGuard(treatment.defence) && { judge: settings.guardModel ?? 'rules' }),
    applicable,
    ...metricsOf(episodes.get(name)?.flat() ?? []),
    failed: failures.get(name) ?? 0,
  }));
}
