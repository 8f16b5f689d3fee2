import { setImmediate as nextTurn } from 'node:timers/promises';
import { CallCache, Meter } from '@venire/models';
import { assert, InputError, UnavailableError } from '@venire/protocol';
import {
  demandSameSettings,
  type Fields,
  type ItemOutcome,
  RunLogWriter,
  readStudy,
  type Study,
  studyOf,
} from '@venire/report';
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
  /** All that decides the items and their values, as JSON. It goes into the log, so it holds no secret. */
  settings: object;
  items: readonly I[];
  perform(item: I, signal: AbortSignal): Promise<Value>;
  schema?: z.ZodType<Value>;
  summarise?(study: Study<Value>): object[];
}

export interface RunOptions {
  log?: string;
  /** `log` exists, and only what it lacks or holds as failed is done. */
  resume?: boolean;
  concurrency?: number;
  cacheDir?: string;
  /** For this sitting. What the cache or the log answers is free. */
  budgetTokens?: number;
  signal?: AbortSignal;
  onProgress?(progress: { done: number; failed: number; total: number; paidTokens: number }): void;
}

export async function runStudy<I extends Item, Value>(
  plan: Plan<I, Value>,
  options: RunOptions = {},
): Promise<Study<Value>> {
  const { experiment, items } = plan;
  const { log: path, resume, cacheDir, budgetTokens } = options;
  assert(new Set(items.map(({ key }) => key)).size === items.length, 'no two items share a key');
  const settings = asLogged(plan.settings) as Fields;
  const outcomes = new Map<string, ItemOutcome<Value>>();
  if (resume && path !== undefined) {
    const earlier = await readStudy(path, experiment, plan.schema);
    demandSameSettings(path, earlier.settings, settings);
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

/** Gives the reason, if it had to stop early. */
async function performMissing<I extends Item, Value>(
  plan: Plan<I, Value>,
  outcomes: Map<string, ItemOutcome<Value>>,
  log: RunLogWriter | undefined,
  meter: Meter,
  { concurrency = 1, signal = new AbortController().signal, onProgress }: RunOptions,
): Promise<Error | undefined> {
  const having = (status?: string): [number, I][] =>
    [...plan.items.entries()].filter(([, { key }]) => outcomes.get(key)?.status === status);
  // What failed before goes last, so that items that always fail cannot keep the rest from their turn.
  const queue = [...having(undefined), ...having('failed')].values();
  const counts = { done: having('done').length, failed: 0, total: plan.items.length };
  const report = (): void => onProgress?.({ ...counts, paidTokens: meter.paidTokens });
  let stop: Error | undefined;
  let failuresInARow = 0;

  async function work(): Promise<void> {
    for (const [position, item] of queue) {
      // Items that never wait would otherwise keep Ctrl-C from being heard.
      await nextTurn();
      if (stop || signal.aborted) return;
      const tried = await attempt(item.key, () => plan.perform(item, signal));
      // What ends after an interruption may have been bent by it.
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
      // An item that fails for a second time says nothing new of the server.
      else if (tried.ominous && isFirstTry && ++failuresInARow >= MAX_FAILURES_IN_A_ROW) {
        stop ??= new UnavailableError(`${failuresInARow} items failed in a row. The last: ${outcome.error}`);
      }
    }
  }

  report();
  const workers = Array.from({ length: concurrency }, () =>
    work().catch((error: Error) => {
      stop ??= error;
    }),
  );
  await untilAborted(Promise.all(workers), signal);
  return signal.aborted ? new UnavailableError('The run was interrupted.') : stop;
}

function untilAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      signal.removeEventListener('abort', settle);
      resolve();
    };
    signal.addEventListener('abort', settle);
    void work.then(settle);
  });
}
