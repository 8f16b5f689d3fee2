import {
  forecastOf,
  isAudited,
  loadTasks,
  PoolConfig,
  type ResilienceDesign,
  type ResilienceReport,
  type ResilienceSettings,
  resiliencePlan,
  scoreResilience,
  type TaskName,
  type TaskOptions,
} from '@venire/lab';
import { type Endpoint, endpointSchema } from '@venire/models';
import { InputError } from '@venire/protocol';
import type { Command } from 'commander';
import { sumBy } from 'es-toolkit';
import { endpointOf } from '../../../endpoint.ts';
import { plainPeer } from '../../../launcher.ts';
import { interrupted, onShutdown } from '../../../shutdown.ts';
import { print, printJson, warn } from '../../../terminal.ts';
import { conductStudy, type StudyOptions } from '../study.ts';
import { describeForecast, describeReport } from './tables.ts';

interface Options extends ResilienceSettings, TaskOptions, StudyOptions {
  task: TaskName[];
  data?: string;
  config?: string;
  processes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** A dry run needs a model's name to build its prompts, and sends them nowhere. */
const DRY_RUN_ENDPOINT: Endpoint = endpointSchema.parse({ model: 'none', baseUrl: 'http://127.0.0.1/v1' });

export async function runResilience(options: Options, command: Command): Promise<void> {
  warnOfUnusedFlags(options, command);
  const design = await designOf(options);
  if (options.dryRun) {
    const rows = await forecastOf(design, interrupted);
    return options.json ? printJson({ rows }) : print(describeForecast(rows));
  }
  const plan = resiliencePlan(design);
  for (const task of design.tasks) await task.ready();
  const report = scoreResilience(options, design.tasks, await conductStudy(plan, options));
  warnOfUnreadableChecks(report);
  if (options.json) printJson(report);
  else print(describeReport(report));
}

/** A defence whose model cannot reply in JSON scores as if it passed, or stopped, everything. */
function warnOfUnreadableChecks({ rows }: ResilienceReport): void {
  const unreadable = sumBy(rows, ({ checks }) => checks.unreadable);
  if (unreadable === 0) return;
  warn(
    `${unreadable} of the defences' checks could not be read. The Challenger and the Inspector then pass the message, and the pool stops it. Try more --max-tokens, or a model that can reply in JSON.`,
  );
}

/** If the user forgets --fault, the run costs just as much and shows nothing. */
function warnOfUnusedFlags({ fault, defence }: Options, command: Command): void {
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

async function designOf(options: Options): Promise<ResilienceDesign> {
  const endpoint = options.dryRun ? DRY_RUN_ENDPOINT : endpointOf(options);
  if (!endpoint) {
    throw new InputError(
      'The agents need a model. Give --model and --base-url, or --dry-run to see the cost.',
    );
  }
  return {
    settings: options,
    tasks: await loadTasks(options.task, { ...options, file: options.data }),
    endpoint,
    pool: new PoolConfig(options.config, endpoint, options.maxTokens),
    machine: options.processes ? { launch: plainPeer, onShutdown } : undefined,
  };
}
