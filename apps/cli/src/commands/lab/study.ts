/**
 * What the commands of long studies share.
 *
 *     withStudyOptions(lab.command('sums').option(...)).action(...)      // in the command's index.ts
 *
 *     const endpoint = await endpointOf(options);                        // nothing without --model
 *     const settings = { model: endpoint?.model, seed };                 // not the URL: a server may move
 *     const study = await conductStudy({ experiment: 'sums', settings, items, perform }, options);
 *
 * See packages/lab/src/study/index.ts for the plan and its result. Tests should pass --no-cache or --cache.
 * Every command loads this file to declare its options, so the rest is imported only when it runs.
 */

import { join } from 'node:path';
import { makeClusterPrivate } from '@venire/files';
import { type Item, type Plan, runStudy } from '@venire/lab';
import { apiKeyOf, type Endpoint, endpointSchema } from '@venire/models';
import { InputError, messageOf } from '@venire/protocol';
import type { Study } from '@venire/report';
import type { Command } from 'commander';
import { DEFAULT_CLUSTER, EXIT, wholeNumber } from '../../conventions.ts';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { excerpt, warn } from '../../terminal.ts';

export interface StudyOptions {
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  timeoutMs: number;
  cache: string | false;
  budget?: number;
  log?: string | false;
  resume?: string;
  concurrency: number;
}

const MAX_FAILURES_SHOWN = 3;

export const withStudyOptions = (command: Command): Command =>
  command
    .option('--model <name>', 'the model, by the name that its server knows')
    .option('--base-url <url>', "the model's OpenAI-compatible server")
    .option('--api-key-env <name>', 'the environment variable that holds its key; a local server needs none')
    .option('--timeout-ms <n>', 'the most that one model call may take', wholeNumber(1, 3_600_000), 300_000)
    .option('--cache <dir>', "the folder of models' replies", join(DEFAULT_CLUSTER, 'cache'))
    .option('--no-cache', 'send every call to the server')
    .option('--budget <tokens>', 'stop once this many tokens are paid for', wholeNumber(0))
    .option('--log <file>', 'the run log (default: a new file in .venire/runs)')
    .option('--no-log', 'write no run log')
    .option('--resume <file>', 'do what this run log lacks or holds as failed, and add it there')
    .option('--concurrency <n>', 'items under way at once', wholeNumber(1, 256), 4);

/** It checks the key too, so that a run without one fails before it starts. */
export async function endpointOf(
  options: Pick<StudyOptions, 'model' | 'baseUrl' | 'apiKeyEnv' | 'timeoutMs'>,
): Promise<Endpoint | undefined> {
  const { model, baseUrl, apiKeyEnv, timeoutMs } = options;
  if ((model ?? baseUrl ?? apiKeyEnv) === undefined) return undefined;
  const { data, error } = endpointSchema.safeParse({ model, baseUrl, apiKeyEnv, timeoutMs });
  if (error) {
    const flagOf = (key: unknown): string => `--${String(key).replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    throw new InputError(
      error.issues.map(({ path, message }) => `${flagOf(path[0])}: ${message}.`).join('\n'),
    );
  }
  apiKeyOf(data, process.env);
  return data;
}

/** Runs a study with a progress bar. Failed items are listed on standard error, and make the exit status 3. */
export async function conductStudy<I extends Item, Value>(
  plan: Plan<I, Value>,
  options: StudyOptions,
  unit = 'items',
): Promise<Study<Value>> {
  const { startProgress } = await import('../../progress.ts');
  const { resume, cache, model, budget, concurrency } = options;
  const log = resume ?? (options.log === false ? undefined : (options.log ?? newLogPath(plan.experiment)));
  if (resume !== undefined && options.log !== undefined && options.log !== resume) {
    throw new InputError('--resume adds to the log that it names. Leave out --log and --no-log.');
  }
  const progress = startProgress(unit);
  let paid: number | undefined;

  const running = runStudy(plan, {
    log,
    resume: resume !== undefined,
    concurrency,
    cacheDir: cache === false ? undefined : cache,
    budgetTokens: budget,
    signal: interrupted,
    onProgress({ done, failed, total, paidTokens }) {
      paid = paidTokens;
      progress.update(done + failed, total);
    },
  })
    .catch((error: unknown) => {
      // Without a first report of progress, the run never began and there is nothing to go on with.
      if (log !== undefined && paid !== undefined && error instanceof Error) {
        error.message += ` To go on, run the same command with --resume ${log}.`;
      }
      throw error;
    })
    .finally(progress.stop);
  onShutdown(async () => {
    if (interrupted.aborted) await running.catch((error) => warn(`venire: ${messageOf(error)}`));
  });

  const study = await running;
  if (model !== undefined) warn(`This sitting paid for ${paid} tokens.`);
  if (log !== undefined) warn(`The run log is ${log}.`);
  warnOfFailures(study, log);
  return study;
}

/** For a study that was read from a log too. */
export function warnOfFailures({ done, failed }: Study<unknown>, log: string | undefined): void {
  if (failed.length === 0) return;
  const retry = log === undefined ? '' : ` Try them again with --resume ${log}.`;
  warn(`${failed.length} of ${done.length + failed.length} items failed, and are in no figure.${retry}`);
  for (const { key, error } of failed.slice(0, MAX_FAILURES_SHOWN)) warn(excerpt(`  ${key}: ${error}`, 400));
  process.exitCode = EXIT.unreachable;
}

export function newLogPath(experiment: string): string {
  const moment = new Date().toISOString().replaceAll(/[-:]|\..*/g, '');
  // It may hold an older release's logs and replies.
  makeClusterPrivate(DEFAULT_CLUSTER);
  return join(DEFAULT_CLUSTER, 'runs', `${experiment}-${moment}-${process.pid}.jsonl`);
}
