/**
 * A long run of keyed items that can be stopped, resumed and scored again.
 *
 * Every model call that an item makes in this process is cached, budgeted and counted in the item's `usage`. If one
 * fails, the item fails, even if a judge hid the failure by abstaining. Only a prompt that is too long is left to
 * its caller. A cached call counts as it did when it was made, so report `usage.modelMs` as latency.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { CallCache, Meter } from '@venire/models';
import { assert, InputError, UnavailableError } from '@venire/protocol';
import { isFields } from '@venire/records';
import { type Fields, type ItemOutcome, RunLogWriter, readStudy, type Study, studyOf } from '@venire/report';
import pMap from 'p-map';
import type { z } from 'zod';
import { asLogged, attempt } from './attempt.ts';

const MAX_FAILURES_IN_A_ROW = 5;

export interface Item {
  key: string;
  /** The index of the result that sums this item up. */
  row?: number;
}

export interface Plan<I extends Item, Value> {
  experiment: string;
  /** All that decides the items and their values, as JSON. It goes into the log, so it must hold no secret. */
  settings: object;
  /** Their keys are unique. */
  items: readonly I[];
  /** Gives any JSON value, or throws to fail the item. */
  perform(item: I, signal: AbortSignal): Promise<Value>;
  /** Checks the values that are read back from a log. */
  schema?: z.ZodType<Value>;
  /** Gives the log's results. */
  summarise?(study: Study<Value>): object[];
}

interface StudyRunOptions {
  log?: string;
  /** The log exists already, and only its missing and failed items are run. */
  resume?: boolean;
  concurrency?: number;
  cacheDir?: string;
  /** The budget of this invocation. What the cache or the log answers is free. */
  budgetTokens?: number;
  signal?: AbortSignal;
  onProgress?(progress: { done: number; failed: number; total: number; paidTokens: number }): void;
}

/**
 * Rejects when the budget is spent, the server is gone, five items fail in a row, an item throws an `InputError`,
 * or the signal fires. Every finished item is then in the log.
 */
export async function runStudy<I extends Item, Value>(
  plan: Plan<I, Value>,
  options: StudyRunOptions = {},
): Promise<Study<Value>> {
  const { experiment, items } = plan;
  const { log: path, resume, cacheDir, budgetTokens } = options;
  assert(new Set(items.map(({ key }) => key)).size === items.length, 'no two items share a key');
  const settings = asLogged(plan.settings) as Fields;
  const outcomes = new Map<string, ItemOutcome<Value>>();
  if (resume && path !== undefined) {
    const earlier = await readStudy(path, experiment, plan.schema);
    checkSameSettings(path, earlier.settings, settings);
    for (const outcome of [...earlier.done, ...earlier.failed]) outcomes.set(outcome.key, outcome);
  }
  const cache = cacheDir === undefined ? undefined : new CallCache(cacheDir);
  const log = path === undefined ? undefined : new RunLogWriter(path, experiment, settings, { resume });
  const soFar = (ended: boolean): Study<Value> =>
    studyOf(
      settings,
      items.flatMap(({ key }) => outcomes.get(key) ?? []),
      ended,
    );

  const meter = new Meter({ cache, budgetTokens, signal: options.signal });
  const stop = await meter.run(() => performMissing(plan, outcomes, log, meter, options));
  if (stop) {
    log?.close();
    const kept = log ? `are kept in ${log.path}` : 'are done, but there is no run log to keep them';
    const message = `${stop.message}\n${soFar(false).done.length} of ${items.length} items ${kept}.`;
    throw new (stop instanceof InputError ? InputError : UnavailableError)(message, { cause: stop });
  }
  const study = soFar(true);
  for (const [row, result] of (plan.summarise?.(study) ?? []).entries()) log?.result(row, result);
  log?.end();
  return study;
}

/** Returns the reason if it had to stop early. */
async function performMissing<I extends Item, Value>(
  plan: Plan<I, Value>,
  outcomes: Map<string, ItemOutcome<Value>>,
  log: RunLogWriter | undefined,
  meter: Meter,
  { concurrency = 1, signal = new AbortController().signal, onProgress }: StudyRunOptions,
): Promise<Error | undefined> {
  const having = (status?: string): [number, I][] =>
    [...plan.items.entries()].filter(([, { key }]) => outcomes.get(key)?.status === status);
  // Items that failed before go last, so that those which always fail cannot keep the rest from running.
  const queue = [...having(undefined), ...having('failed')];
  const counts = { done: having('done').length, failed: 0, total: plan.items.length };
  const report = (): void => onProgress?.({ ...counts, paidTokens: meter.paidTokens });
  let stop: Error | undefined;
  let failuresInARow = 0;

  async function perform([position, item]: [number, I]): Promise<void> {
    // Items that never wait would otherwise keep Ctrl-C from being handled.
    await nextTurn();
    if (stop || signal.aborted) return;
    const tried = await attempt(item.key, () => plan.perform(item, signal));
    // The interruption may have affected the outcome of an item that ends after it.
    if (signal.aborted) return;
    stop ??= tried.stop;
    const { outcome } = tried;
    if (!outcome) return;
    const isFirstTry = !outcomes.has(item.key);
    log?.trial(item.row ?? 0, { position, ...outcome });
    outcomes.set(item.key, outcome);
    counts[outcome.status]++;
    report();
    if (outcome.status === 'done') failuresInARow = 0;
    // An item that fails for a second time says nothing new about the server.
    else if (tried.mayRecur && isFirstTry && ++failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      stop ??= new UnavailableError(`${failuresInARow} items failed in a row. The last: ${outcome.error}`);
    }
  }

  const halt = (error: Error): void => {
    stop ??= error;
  };
  report();
  // After an error, the items under way may still finish. After the signal, none is waited for.
  await pMap(queue, (entry) => perform(entry).catch(halt), { concurrency, signal }).catch(halt);
  return signal.aborted ? new UnavailableError('The run was interrupted.') : stop;
}

function checkSameSettings(path: string, logged: Fields, given: Fields): void {
  const changes = changesOf(logged, given, []);
  if (changes.length === 0) return;
  throw new InputError(
    `Cannot resume ${path}: ${changes.join('; ')}. Give the same settings, or start a new run.`,
  );
}

function changesOf(logged: unknown, given: unknown, path: string[]): string[] {
  if (isDeepStrictEqual(logged, given)) return [];
  if (isFields(logged) && isFields(given)) {
    return Object.keys({ ...logged, ...given }).flatMap((key) =>
      changesOf(logged[key], given[key], [...path, key]),
    );
  }
  const shown = (value: unknown): string => JSON.stringify(value)?.replace(/(?<=^.{80}).+/, '…') ?? 'not set';
  return [`${path.join('.')} was ${shown(logged)} and is now ${shown(given)}`];
}
