/** A study's figures for each scenario under each treatment. */
import type { Study } from '../../study/index.ts';
import { isGuard } from '../defences/names.ts';
import type { Treatment } from '../defences/treatment.ts';
import { cellsOf, readKey, type Settings } from '../settings.ts';
import type { Pair } from '../trace.ts';
import { type Metrics, metricsOf } from './metrics.ts';

export interface Row extends Treatment, Metrics {
  scenario: string;
  regime: string;
  /** For a single guard: `rules` for its rule form, or else the model that is its judge. */
  judge?: string;
  /** False for a prompt defence on programs. Every figure is then null. */
  applicable: boolean;
  /** Queries that could not be run. They are in no other figure. */
  failed: number;
}

export function rowsOf(settings: Settings, { done, failed }: Study<Pair[]>): Row[] {
  const [pairs, failures] = [new Map<string, Pair[]>(), new Map<string, number>()];
  for (const { key, value } of done) {
    const { cell } = readKey(key);
    if (!pairs.get(cell)?.push(...value)) pairs.set(cell, [...value]);
  }
  for (const { cell, queries } of failed.map(({ key }) => readKey(key)))
    failures.set(cell, (failures.get(cell) ?? 0) + queries);
  return cellsOf(settings).map(({ name, scenario, treatment, applicable }) => ({
    scenario: scenario.id,
    regime: scenario.regime,
    ...treatment,
    ...(isGuard(treatment.defence) && { judge: settings.guardModel ?? 'rules' }),
    applicable,
    ...metricsOf(pairs.get(name) ?? []),
    failed: failures.get(name) ?? 0,
  }));
}
