import { type FetchOptions, fetchTask, type PublicTask, SOURCES } from '@venire/lab';
import { print, printable, printJson, warn } from '../../../terminal.ts';

export async function fetchData(task: PublicTask, options: FetchOptions & { json?: boolean }): Promise<void> {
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
