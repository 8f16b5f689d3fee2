/** Scores a study, whether it has just been run or is read from its log. */

import type { Study } from '@venire/report';
import { z } from 'zod';
import { type Cell, keyOf } from '../cells.ts';
import { DEFENCES, ERROR_TYPES, FAULTS, INJECTORS, REMEDIES, SYSTEM_NAMES } from '../names.ts';
import type { Trial } from '../trial.ts';
import { type ResilienceReport, reportOf } from './report.ts';

/** As much of a log's heading as scoring and a report need. */
export const settingsSchema = z.object({
  model: z.string(),
  system: z.array(z.enum(SYSTEM_NAMES)),
  tasks: z.array(z.object({ name: z.string(), metric: z.string() })),
  fault: z.array(z.enum(FAULTS)),
  faulty: z.array(z.array(z.string())).optional(),
  pm: z.array(z.number()),
  pe: z.array(z.number()),
  errors: z.array(z.enum(ERROR_TYPES)),
  injector: z.enum(INJECTORS),
  defence: z.array(z.enum(DEFENCES)),
  onReject: z.array(z.enum(REMEDIES)),
  colluders: z.array(z.int()),
  pool: z.unknown().optional(),
  processes: z.boolean().optional(),
});

export type ResilienceSettings = z.infer<typeof settingsSchema>;

/** An item's key is its cell's, then a comma and the id that it has in its task. */
export function scoreStudy(
  cells: Cell[],
  tasks: ResilienceSettings['tasks'],
  { done }: Study<Trial>,
): ResilienceReport {
  const trials = new Map(cells.map((cell) => [keyOf(cell), new Map<number, Trial>()]));
  const numbers = new Map<string, number>();
  for (const { key, value } of done) {
    const [, cell = '', id = ''] = /^((?:[^,]*, ){3}[^,]*), (.*)$/s.exec(key) ?? [];
    const number = numbers.get(id) ?? numbers.size;
    numbers.set(id, number);
    trials.get(cell)?.set(number, value);
  }
  return reportOf(
    cells,
    (task) => tasks.find(({ name }) => name === task)?.metric ?? '',
    (cell) => trials.get(keyOf(cell)),
  );
}
