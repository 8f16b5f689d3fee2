import { DEFAULT_TASKS_DIR, PUBLIC_TASKS } from '@venire/lab';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { example, jsonOption } from '../../../conventions.ts';

function httpUrl(text: string): string {
  if (/^https?:\/\/[^@?#]+$/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give an http or https address, with no password or query in it.');
}

function fetchCommand(lab: Command): void {
  lab
    .command('fetch')
    .description("download a task's data from its pinned source on GitHub, and show its licence")
    .addArgument(new Argument('<task>').choices(PUBLIC_TASKS))
    .option('--dir <dir>', 'where the task gets a folder of its name', DEFAULT_TASKS_DIR)
    .option('--mirror <url>', "a server with GitHub's paths: URL/OWNER/REPOSITORY/COMMIT/FILE", httpUrl)
    .option('--force', "replace a file that differs from the source's")
    .addOption(jsonOption())
    .addHelpText('after', example('venire lab fetch humaneval'))
    .action(async (task, options) => (await import('./fetch.ts')).fetchData(task, options));
}

export const fetchCommands: ((lab: Command) => void)[] = [fetchCommand];
