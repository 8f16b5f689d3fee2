/** A study's figures for each scenario under each treatment. */

import {
  type HarpCell,
  type HarpSettings,
  harpCellsOf,
  isGuard,
  itemsOfCell,
  type Pair,
  queriesInKey,
  type Treatment,
} from '@venire/attacks';
import type { Study } from '@venire/report';
import { sum } from 'es-toolkit';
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

export const episodesIn = ({ done }: Study<Pair[]>, cell: HarpCell): Pair[][] =>
  itemsOfCell(done, cell).map(({ value }) => value);

export const rowsOf = (settings: HarpSettings, study: Study<Pair[]>): HarpRow[] =>
  harpCellsOf(settings).map((cell) => ({
    scenario: cell.scenario.id,
    regime: cell.scenario.regime,
    ...cell.treatment,
    ...(isGuard(cell.treatment.defence) && { judge: settings.guardModel ?? 'rules' }),
    applicable: cell.applicable,
    ...metricsOf(episodesIn(study, cell).flat()),
    failed: sum(itemsOfCell(study.failed, cell).map(({ key }) => queriesInKey(key))),
  }));
