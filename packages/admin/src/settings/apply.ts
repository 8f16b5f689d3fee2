/** Makes a cluster match its file: first this machine's settings, then the roster, then the folders that the roster brought. */
import { existsSync } from 'node:fs';
import { configFile, configPath, save, type YamlFile } from '@venire/config';
import { InputError } from '@venire/protocol';
import { hasOperator } from '../ceremony/operator.ts';
import { forgetDigest, readRecord, updateRecord } from '../cluster-record.ts';
import { Cluster, type Folder, openFolder } from '../folder.ts';
import { Processes } from '../processes.ts';
import { type ChangeOptions, changeRoster, type RosterChange } from '../roster/change.ts';
import { carryOver, keepOriginals } from './carry-over.ts';
import { type Change, type Comparison, changesIn, compareWith, missingFile } from './drift.ts';
import { checkPlan, type Rollout, rollOut } from './rollout.ts';
import { keepsDefaultAgents, matchConfig } from './roster-plan.ts';
import { configPathOf, isUntracked, sourceOf } from './source.ts';

export interface ApplyOptions extends ChangeOptions {
  /** In place of the file that the cluster remembers, from now on. */
  config?: string;
}

export interface Applied extends Omit<RosterChange, 'epoch' | 'roster'>, Rollout {
  file: string;
  /** Null before the first roster. */
  epoch: number | null;
  roster: string | null;
  newEpoch: boolean;
  differences: Change[];
  /** The keys that were written into the file, from the folder of an earlier release. */
  carried: string[];
}

export async function applyConfig(dir: string, options: ApplyOptions): Promise<Applied> {
  const { dryRun, signal, onNews } = options;
  let folder = await openFolder(dir);
  const untracked = isUntracked(dir);
  const written = fileFor(dir, options.config);
  const { file, lines: carried } = untracked ? carryOver(folder, written) : { file: written, lines: [] };
  const first = compareWith(folder, file);
  if (untracked && !existsSync(file.path)) refuseToGuess(folder, first);
  await checkPlan(folder, first.config, first.local);

  const applied: Applied = {
    ...{ file: file.path, changed: false, newEpoch: false, epoch: null, roster: null, newPoolKey: false },
    ...{ drained: null, behind: [], restarted: [], changes: [], differences: changesIn(first.local) },
    ...{ carried, unmet: first.unmet, notes: first.notes },
  };
  if (folder instanceof Cluster)
    Object.assign(applied, { epoch: folder.roster.terms.epoch, roster: folder.roster.id });
  const finish = (outcome?: RosterChange): Applied => {
    const onRoster = (outcome?.changes ?? []).map((change): Change => ({ change, effect: 'new-epoch' }));
    const differences = [...applied.differences, ...onRoster];
    return {
      ...{ ...applied, ...outcome, differences, changes: differences.map(({ change }) => change) },
      changed: !dryRun && differences.length + carried.length > 0,
      newEpoch: outcome?.changed ?? false,
      notes: [...applied.notes, ...(outcome?.notes ?? [])],
    };
  };
  // Whatever the roster would refuse is refused before any service is restarted.
  const foreseen =
    first.changes.length > 0
      ? await changeRoster(dir, matchConfig(file), { ...options, dryRun: true })
      : undefined;
  if (dryRun) return finish(foreseen);

  if (untracked && carried.length + applied.differences.length > 0)
    applied.notes.push(`The files as they were before are in ${keepOriginals(folder, file.path)}.`);
  if (carried.length > 0) save(file, `Write these into it, and run this again:\n${carried.join('\n')}`);
  updateRecord(dir, { source: { ...sourceOf(dir, file, first.before), digest: null } });
  const processes = new Processes(options.launcher, true);
  const bringIn = async ({ config, local }: Comparison): Promise<Rollout> => {
    const done = await rollOut(folder, config, local, processes, onNews);
    applied.restarted.push(...done.restarted);
    applied.notes.push(...done.notes);
    return done;
  };
  let { unmet } = await bringIn(first);
  signal.throwIfAborted();

  // With nothing to change, it still finishes a hand-out that was cut short.
  const mayChange = folder instanceof Cluster && hasOperator(dir) && (foreseen || folder.directory);
  const outcome = mayChange
    ? await changeRoster(dir, matchConfig(file), { ...options, startsAuditors: true })
    : undefined;
  folder = await openFolder(dir);
  const guests = folder instanceof Cluster ? keepsDefaultAgents(folder, first) : undefined;
  updateRecord(dir, { guests, source: { ...sourceOf(dir, file, first.after), digest: null } });
  if (outcome?.changed) ({ unmet } = await bringIn(compareWith(folder, file)));
  if (unmet.length === 0) updateRecord(dir, { source: sourceOf(dir, file, first.after) });
  else forgetDigest(dir);
  applied.unmet.push(...unmet);
  return finish(outcome);
}

function fileFor(dir: string, given: string | undefined): YamlFile {
  const path = given ?? configPathOf(dir);
  if (path !== undefined) return configFile(path);
  const { source } = readRecord(dir);
  const refusal =
    source === null
      ? `The cluster in ${dir} was made by a workflow or a program, and has no file. Name one with --config.`
      : missingFile(dir);
  if (refusal) throw new InputError(refusal);
  return configFile(configPath());
}

/** Or the defaults would take the place of a file that is only somewhere else. */
function refuseToGuess(folder: Folder, { changes }: Comparison): void {
  if (
    !(folder instanceof Cluster) ||
    !hasOperator(folder.dir) ||
    (folder.hasDefaultAgents && changes.length === 0)
  )
    return;
  throw new InputError(
    `The cluster in ${folder.dir} does not remember the file that it was made from. Name it with --config.`,
  );
}
