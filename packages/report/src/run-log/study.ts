/** A study's items as trials of the run log. A later trial of a key replaces an earlier one. */
import { usageSchema } from '@venire/models';
import { InputError } from '@venire/protocol';
import { z } from 'zod';
import type { Fields } from './format.ts';
import { parseLogged, type RunLog, readRunLog } from './reader.ts';

const common = { key: z.string(), usage: usageSchema };
const doneSchema = z.object({ ...common, status: z.literal('done'), value: z.unknown().optional() });
const failedSchema = z.object({ ...common, status: z.literal('failed'), error: z.string() });
const outcomeSchema = z.discriminatedUnion('status', [doneSchema, failedSchema]);

type DoneItem<Value> = Omit<z.infer<typeof doneSchema>, 'value'> & { value: Value };
export type FailedItem = z.infer<typeof failedSchema>;
export type ItemOutcome<Value> = DoneItem<Value> | FailedItem;

export interface Study<Value> {
  settings: Fields;
  done: DoneItem<Value>[];
  /** These must be reported, and never scored. */
  failed: FailedItem[];
  /** False when items are missing, because the run was cut short or is still going. */
  ended: boolean;
}

export function studyOf<Value>(
  settings: Fields,
  outcomes: ItemOutcome<Value>[],
  ended: boolean,
): Study<Value> {
  const done = outcomes.filter((outcome) => outcome.status === 'done');
  return { settings, done, failed: outcomes.filter((outcome) => outcome.status === 'failed'), ended };
}

export async function readStudy<Value = unknown>(
  path: string,
  experiment: string,
  schema?: z.ZodType<Value>,
): Promise<Study<Value>> {
  const log = await readRunLog(path);
  if (log.experiment !== experiment) {
    throw new InputError(
      `${path} is a run of "${log.experiment}". Give the log of a run of "${experiment}".`,
    );
  }
  return studyIn(log, path, schema);
}

/** Items come in the order of the plan, not of finishing, so a seeded bootstrap gives the same intervals. */
export function studyIn<Value>(log: RunLog, path: string, schema?: z.ZodType<Value>): Study<Value> {
  const outcomes = new Map<string, ItemOutcome<Value>>();
  for (const trial of log.trials.toSorted((a, b) => Number(a.position) - Number(b.position))) {
    const outcome = parseLogged(outcomeSchema, trial, `${path}, item ${trial.key ?? 'without a key'}`);
    if (outcome.status === 'done' && schema) {
      outcome.value = parseLogged(z.object({ value: schema }), outcome, `${path}, item ${outcome.key}`).value;
    }
    outcomes.set(outcome.key, outcome as ItemOutcome<Value>);
  }
  return studyOf(log.parameters, [...outcomes.values()], log.endedAt !== null);
}
