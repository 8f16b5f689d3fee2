import { readJsonValues } from '@venire/files';
import { InputError } from '@venire/protocol';
import { z } from 'zod';
import {
  endingSchema,
  type Fields,
  FORMAT,
  headingSchema,
  kindSchema,
  resultSchema,
  trialSchema,
  VERSION,
} from './format.ts';

export interface RunLog extends Omit<z.infer<typeof headingSchema>, 'kind' | 'format'> {
  /** Null for a run that was cut short, or is still going. */
  endedAt: string | null;
  results: Fields[];
  /** Each has the `row` of its result. */
  trials: Fields[];
}

/** A trial may hold a whole trace. */
const MAX_LINE_BYTES = 256 * 2 ** 20;

const markSchema = z.object({ format: z.literal(FORMAT), version: z.int() });

/** A killed run may leave half a line at the end, which is dropped. Damage anywhere else is an error. */
export async function readRunLog(path: string): Promise<RunLog> {
  let log: RunLog | undefined;
  let torn: InputError | undefined;
  for await (const line of readJsonValues(path, { maxLineBytes: MAX_LINE_BYTES })) {
    if (torn) throw torn;
    if ('error' in line) torn = line.error;
    else if (log) addLine(log, line.value, line.where);
    else log = readHeading(line.value, line.where);
  }
  if (!log) throw torn ?? new InputError(`${path} is empty, and so is not a run log.`);
  if (torn && log.endedAt !== null) throw torn;
  return log;
}

function readHeading(value: unknown, where: string): RunLog {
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

/** Ignores a kind of line that a later Venire added. */
function addLine(log: RunLog, value: unknown, where: string): void {
  const { kind } = parseLogged(kindSchema, value, where);
  if (kind === 'heading') throw new InputError(`${where}: a second run starts here. Keep one run a file.`);
  if (kind === 'trial') {
    const { row, trial } = parseLogged(trialSchema, value, where);
    log.trials.push({ row, ...trial });
  } else if (kind === 'result') {
    const { row, result } = parseLogged(resultSchema, value, where);
    log.results.push({ row, ...result });
  } else if (kind === 'ending') log.endedAt = parseLogged(endingSchema, value, where).endedAt;
}

export function parseLogged<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new InputError(`${where}: ${issue?.path.join('.') || 'the line'} is damaged (${issue?.message}).`);
}
