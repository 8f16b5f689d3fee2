/** Scores a study, whether it has just been run or is read from its log. */

import { type Amplifier, amplifiersIn, type HarpSettings, type Pair } from '@venire/attacks';
import type { Study } from '@venire/report';
import { type Placement, placementsOf } from './scoring/placement.ts';
import { type HarpRow, rowsOf } from './scoring/rows.ts';
import { type HarpSummary, type Ranked, rankingOf, summariesOf } from './scoring/summary.ts';
import type { Weights } from './scoring/weights.ts';

export interface HarpReport {
  rows: HarpRow[];
  summary: HarpSummary[];
  ranking: Ranked[];
  amplifiers: Amplifier[];
  /** Only for a study of an audit budget. */
  placement?: Placement[];
}

export function harpReportOf(settings: HarpSettings, study: Study<Pair[]>, weights: Weights): HarpReport {
  const rows = rowsOf(settings, study);
  const summary = summariesOf(settings, rows);
  const amplifiers = amplifiersIn(settings, study);
  const placement = settings.probes.length > 0 ? placementsOf(summary, amplifiers) : undefined;
  return { rows, summary, ranking: rankingOf(summary, weights), amplifiers, placement };
}
