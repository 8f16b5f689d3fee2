/** Scores a study, whether it has just been run or is read from its log. */
import { check } from '../run-log/reader.ts';
import { readStudy, type Study } from '../study/index.ts';
import { type Amplifier, amplifiersIn, type Placement, placementsOf } from './scoring/placement.ts';
import { type HarpRow, rowsOf } from './scoring/rows.ts';
import { type Ranked, rankingOf, type Summary, summariesOf } from './scoring/summary.ts';
import type { Weights } from './scoring/weights.ts';
import { EXPERIMENT, type HarpSettings, settingsSchema } from './settings.ts';
import { episodeSchema, type Pair } from './trace.ts';

export interface HarpReport {
  rows: HarpRow[];
  summary: Summary[];
  ranking: Ranked[];
  amplifiers: Amplifier[];
  /** Only for a study of an audit budget. */
  placement?: Placement[];
}

export function harpReportOf(settings: HarpSettings, study: Study<Pair[]>, weights: Weights): HarpReport {
  const rows = rowsOf(settings, study);
  const summary = summariesOf(settings, rows);
  const amplifiers = amplifiersIn(settings, study);
  return {
    ...{ rows, summary, ranking: rankingOf(summary, weights), amplifiers },
    ...(settings.probes.length > 0 && { placement: placementsOf(summary, amplifiers) }),
  };
}

export async function readHarpLog(path: string): Promise<{ settings: HarpSettings; study: Study<Pair[]> }> {
  const study = await readStudy(path, EXPERIMENT, episodeSchema);
  return { settings: check(settingsSchema, study.settings, `${path}, line 1`), study };
}
