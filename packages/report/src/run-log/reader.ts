import { readJsonValues } from '@venire/files';
import { InputError } from '@venire/protocol';
import { z } from 'zod';
import {
  type Entry,
  entrySchemas,
  type Fields,
  FORMAT,
  type Heading,
  headingSchema,
  VERSION,
} from './format.ts';

export interface RunLog extends Pick<Heading, 'version' | 'experiment' | 'startedAt' | 'parameters'> {
  /** Null for a run that was cut short, or is still going. */
  endedAt: string | null;
  results: Fields[];
  /** Each with the `row` of its result. */
  trials: Fields[];
}

/** A trial may hold a whole trace. */
const MAX_LINE_BYTES = 256 * 2 ** 20;

const markSchema = z.object({ format: z.literal(FORMAT), version: z.int() });
const kindSchema = z.object({ kind: z.string() });

/** A killed run may leave half a line at the end, which is dropped. Damage anywhere else is an error. */
export async function readRunLog(path: string): Promise<RunLog> {
  let log: RunLog | undefined;
  let torn: InputError | undefined;
  for await (const line of readJsonValues(path, { maxLineBytes: MAX_LINE_BYTES })) {
    if (torn) throw torn;
    if ('error' in line) torn = line.error;
    else if (log) add(log, readEntry(line.value, line.where));
    else log = begin(line.value, line.where);
  }
  if (!log) throw torn ?? new InputError(`${path} is empty, and so is not a run log.`);
  if (torn && log.endedAt !== null) throw torn;
  return log;
}

function begin(value: unknown, where: string): RunLog {
  const mark = markSchema.safeParse(value).data;
  if (!mark) throw new InputError(`${where}: this is not a run log. Give a file that "venire lab" wrote.`);
  if (mark.version > VERSION) {
    throw new InputError(
      `${where}: this run log has version ${mark.version}, and this Venire reads up to ${VERSION}. Upgrade Venire.`,
    );
  }
  const { version, experiment, startedAt, parameters } = parseLogged(headingSchema, value, where);
  return { version, experiment, startedAt, endedAt: null, parameters, results: [], trials: [] };
}

/** Gives nothing for a kind of line that a later Venire added. */
function readEntry(value: unknown, where: string): Entry | undefined {
  const { kind } = parseLogged(kindSchema, value, where);
  if (kind === 'heading') throw new InputError(`${where}: a second run starts here. Keep one run a file.`);
  const schema = Object.entries(entrySchemas).find(([name]) => name === kind)?.[1];
  return schema && parseLogged<Entry>(schema, value, where);
}

function add(log: RunLog, entry: Entry | undefined): void {
  if (entry?.kind === 'trial') log.trials.push({ row: entry.row, ...entry.trial });
  if (entry?.kind === 'result') log.results.push({ row: entry.row, ...entry.result });
  if (entry?.kind === 'ending') log.endedAt = entry.endedAt;
}

export function parseLogged<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new InputError(`${where}: ${issue?.path.join('.') || 'the line'} is damaged (${issue?.message}).`);
}
