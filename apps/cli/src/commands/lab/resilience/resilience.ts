import { statSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '@venire/eval';
import {
  CHRF,
  type Conditions,
  type Design,
  forecastOf,
  isAudited,
  loadTask,
  Pool,
  planOf,
  type ResilienceReport,
  reportOn,
  type Sweep,
  type Task,
} from '@venire/lab';
import { type Endpoint, endpointSchema } from '@venire/models';
import { InputError } from '@venire/protocol';
import type { Command } from 'commander';
import { plainPeer } from '../../../launcher.ts';
import { interrupted, onShutdown } from '../../../shutdown.ts';
import { print, printJson, warn } from '../../../terminal.ts';
import { type TaskFlags, taskOptionsOf } from '../fetch/options.ts';
import { conductStudy, endpointOf, type StudyOptions } from '../study.ts';
import { describeForecast, describeReport } from './tables.ts';

interface Options extends Sweep, Conditions, TaskFlags, StudyOptions {
  config?: string;
  processes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** A dry run needs a model's name to build its prompts, and sends them nowhere. */
const UNASKED: Endpoint = endpointSchema.parse({ model: 'none', baseUrl: 'http://127.0.0.1/v1' });

export async function resilience(options: Options, command: Command): Promise<void> {
  warnOfIdleFlags(options, command);
  const design = await designOf(options);
  if (options.dryRun) {
    const rows = await forecastOf(design, interrupted);
    return options.json ? printJson({ rows }) : print(describeForecast(rows));
  }
  const plan = planOf(design);
  for (const task of design.tasks) await task.ready();
  const report = reportOn(design, await conductStudy(plan, options));
  warnOfUnreadableChecks(report);
  if (options.json) printJson(report);
  else print(describeReport(report));
}

/** A defence whose model cannot fill in its form scores as if it passed, or stopped, everything. */
function warnOfUnreadableChecks({ rows }: ResilienceReport): void {
  const unreadable = sum(rows.map(({ checks }) => checks.unreadable));
  if (unreadable === 0) return;
  warn(
    `${unreadable} of the defences' checks could not be read. The Challenger and the Inspector then pass the message, and the pool stops it. Try more --max-tokens, or a model that can reply in JSON.`,
  );
}

/** A run that was meant to be attacked, and is clean, would cost as much and show nothing. */
function warnOfIdleFlags({ fault, defence }: Options, command: Command): void {
  const injects = fault.includes('inject');
  const needs: [flags: string[], isMet: boolean, need: string][] = [
    [['--faulty'], injects || fault.includes('transform'), 'a --fault'],
    [['--pm', '--pe', '--errors'], injects, '--fault inject'],
    [['--injector', '--misleading'], injects || defence.includes('compromised-inspector'), '--fault inject'],
    [
      ['--on-reject', '--colluders', '--config', '--processes'],
      defence.some(isAudited),
      '--defence venire or committee',
    ],
  ];
  for (const option of command.options) {
    if (command.getOptionValueSource(option.attributeName()) !== 'cli') continue;
    const [, isMet = true, need] = needs.find(([flags]) => flags.includes(option.long ?? '')) ?? [];
    if (!isMet) warn(`${option.long} does nothing without ${need}.`);
  }
}

async function designOf(options: Options): Promise<Design> {
  const { system, fault, faulty, pm, pe, errors, defence, onReject, colluders } = options;
  const { seed, maxTokens, maxRounds, chainOfThought, injector, misleading } = options;
  const endpoint = options.dryRun ? UNASKED : await endpointOf(options);
  if (!endpoint) {
    throw new InputError(
      'The agents need a model. Give --model and --base-url, or --dry-run to see the cost.',
    );
  }
  return {
    sweep: { system, fault, faulty, pm, pe, errors, defence, onReject, colluders },
    tasks: await tasksOf(options),
    conditions: { seed, maxTokens, maxRounds, chainOfThought, injector, misleading },
    apparatus: {
      endpoint,
      pool: new Pool(options.config, endpoint, maxTokens),
      machine: options.processes ? { launch: plainPeer, onShutdown } : undefined,
    },
  };
}

/** For several tasks, `--data` is a folder with an entry for each, and `--scorer` is for those that chrF scores. */
async function tasksOf(options: Options): Promise<Task[]> {
  const [only, another] = options.task;
  if (only && !another) return [await loadTask(only, taskOptionsOf(options))];
  const { file: folder, scorer, ...shared } = taskOptionsOf(options);
  if (folder !== undefined && !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(
      `${folder} is not a folder. For several tasks, --data names one that holds a folder for each.`,
    );
  }
  const tasks: Task[] = [];
  for (const name of options.task) {
    const entry = name === 'custom' ? 'custom.jsonl' : name;
    const file = folder === undefined || name === 'game' ? undefined : join(folder, entry);
    const task = await loadTask(name, { ...shared, file });
    tasks.push(scorer && task.metric === CHRF ? await loadTask(name, { ...shared, file, scorer }) : task);
  }
  return tasks;
}
