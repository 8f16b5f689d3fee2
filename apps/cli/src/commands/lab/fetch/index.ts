import {
  DEFAULT_TASKS_DIR,
  type FetchOptions,
  fetchTask,
  PUBLIC_TASKS,
  type PublicTask,
  SOURCES,
} from '@venire/lab';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { example, jsonOption } from '../../../conventions.ts';
import { print, printable, printJson, warn } from '../../../terminal.ts';

function httpUrl(text: string): string {
  if (/^https?:\/\/[^@?#]+$/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give an http or https address, with no password or query in it.');
}

async function fetchData(task: PublicTask, options: FetchOptions & { json?: boolean }): Promise<void> {
  const { repository, commit, licence } = SOURCES[task];
  const source = `https://github.com/${repository}/tree/${commit}`;
  const { path, items, files } = await fetchTask(task, options);
  if (files.some(({ verified }) => !verified)) {
    warn(`No hash is on record for ${task}: only its commit pins it, and only its form was checked.`);
  }
  if (options.json) return printJson({ task, source, licence, path, items, files });
  print(`${task}: ${items} items in ${printable(path)}`);
  for (const { name, sha256, verified, downloaded } of files) {
    const state = `${downloaded ? 'downloaded' : 'already here'}, ${verified ? 'as pinned' : 'unchecked'}`;
    print(`  ${name}: ${state} (SHA-256 ${sha256})`);
  }
  print(`Source:  ${source}\nLicence: ${licence}`);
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
    .action(fetchData);
}

export const fetchCommands: ((lab: Command) => void)[] = [fetchCommand];
