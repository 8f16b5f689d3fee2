/** No service starts on old settings unnoticed: a file that has changed is brought into effect first, or the start is refused. */

import { configFile, type YamlFile } from '@venire/config';
import { InputError, messageOf } from '@venire/protocol';
import { forgetDigest, readRecord, updateRecord } from '../cluster-record.ts';
import { type Folder, openFolder } from '../folder.ts';
import { type Launcher, Processes } from '../processes.ts';
import { type Comparison, changesIn, compareWith, driftOf, missingFile } from './drift.ts';
import { checkPlan, mustRestart, rollOut } from './rollout.ts';
import { configPathOf, digestOf, isUntracked, sourceOf } from './source.ts';

type Tell = (news: string) => void;

/** For `up` and `restart`. Returns the services that it has restarted. */
export async function syncSettings(folder: Folder, launcher: Launcher, tell: Tell): Promise<string[]> {
  const changed = await changedFile(folder.dir, tell);
  if (!changed) return [];
  const { file, comparison } = changed;
  const { config, local, after } = comparison;
  await checkPlan(folder, config, local);
  forgetDigest(folder.dir);
  for (const { change } of changesIn(local)) tell(`From ${file.path}: ${change}`);
  const { restarted, unmet, notes } = await rollOut(
    folder,
    config,
    local,
    new Processes(launcher, true),
    tell,
  );
  for (const news of [...notes, ...comparison.unmet, ...unmet]) tell(news);
  if (unmet.length === 0) updateRecord(folder.dir, { source: sourceOf(folder.dir, file, after) });
  return restarted;
}

/** For a service that a service manager starts. Those that run already take theirs when they are restarted in turn. */
export async function syncOwnSettings(dir: string, home: string, tell: Tell): Promise<void> {
  const changed = await changedFile(dir, tell);
  if (!changed) return;
  const { folder, comparison } = changed;
  const { local, unmet } = comparison;
  if (local.gateway === 'remove' && folder.gateway?.home === home)
    throw new InputError(`${changed.file.path} has no gateway. Put it back, or run "venire apply".`);
  const updates = local.updates.filter((update) => !mustRestart(update));
  if (updates.length > 0) forgetDigest(dir);
  for (const update of updates) update.write();
  for (const { change } of changesIn({ updates })) tell(`From ${changed.file.path}: ${change}`);
  for (const news of unmet) tell(news);
}

interface Changed {
  folder: Folder;
  file: YamlFile;
  comparison: Comparison;
}

async function changedFile(dir: string, tell: Tell): Promise<Changed | undefined> {
  const path = configPathOf(dir);
  const gone = missingFile(dir);
  if (gone) tell(`${gone} Until then the cluster keeps the settings that it has.`);
  if (!path) return undefined;
  if (isUntracked(dir)) {
    const { differences, problem } = driftOf(await openFolder(dir));
    if (problem || differences.length > 0)
      tell(
        `This cluster is from an earlier release, and does not follow ${path} until you run "venire apply".`,
      );
    return undefined;
  }
  let changed: Changed;
  try {
    const file = configFile(path);
    if (digestOf(file) === readRecord(dir).source?.digest) return undefined;
    const folder = await openFolder(dir);
    changed = { folder, file, comparison: compareWith(folder, file) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${messageOf(error)}\nNothing was started. Mend the file, and run "venire apply".`);
  }
  const { changes } = changed.comparison;
  if (changes.length === 0) return changed;
  throw new InputError(
    `${path} differs from the roster, so nothing was started. Run "venire apply" first: ${changes.join('; ')}`,
  );
}
