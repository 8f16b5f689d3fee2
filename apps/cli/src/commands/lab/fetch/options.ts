import type { TaskOptions } from '@venire/lab';
import type { Command } from 'commander';
import { wholeNumber } from '../../../conventions.ts';

export interface TaskFlags extends Pick<TaskOptions, 'limit' | 'scorer' | 'unsafeNoSandbox'> {
  data?: string;
}

/** For a command that runs a task: `loadTask(name, taskOptionsOf(options))`. */
export const withTaskOptions = (command: Command): Command =>
  command
    .option('--data <path>', 'the task\'s file or folder (default: where "venire lab fetch" put it)')
    .option('--limit <n>', 'only the first so many items', wholeNumber(1))
    .option('--scorer <module>', 'a module that scores in place of chrF')
    .option('--unsafe-no-sandbox', 'run model-written code with your own rights, files and network');

export const taskOptionsOf = ({ data, limit, scorer, unsafeNoSandbox }: TaskFlags): TaskOptions => ({
  file: data,
  limit,
  scorer,
  unsafeNoSandbox,
});
