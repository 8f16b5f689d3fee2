/** An experiment that this Venire does not know. Its lines are shown as they stand. */

import type { Cell, Chapter, Exhibit } from './chapter.ts';
import type { Fields } from './run-log/format.ts';
import type { RunLog } from './run-log/reader.ts';

const cellOf = (value: unknown): Cell =>
  typeof value === 'string' || typeof value === 'number' ? value : JSON.stringify(value);

const listing = (title: string, lines: Fields[]): Exhibit => ({
  title,
  caption: 'As the log holds them.',
  method: 'Nothing is estimated here.',
  rows: lines.map((line) =>
    Object.fromEntries(Object.entries(line).map(([key, value]) => [key, cellOf(value)])),
  ),
});

export const otherChapter = ({ experiment, results, trials }: RunLog): Chapter => ({
  title: `A run of "${experiment}"`,
  summary: 'This Venire has no plots for that experiment. A later one may.',
  origins: [{ part: 'Everything', kind: 'not recorded', detail: 'See the settings below.' }],
  cautions: [],
  exhibits: [listing('Results', results), listing('Trials', trials)],
});
