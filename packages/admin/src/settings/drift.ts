/** How a cluster's folder differs from its file. It dials nobody, and writes nothing. */
import { existsSync } from 'node:fs';
import { configFile, type YamlFile } from '@venire/config';
import { InputError } from '@venire/protocol';
import { readRecord } from '../cluster-record.ts';
import type { Folder } from '../folder.ts';
import { carryOver } from './carry-over.ts';
import { type Effect, type LocalPlan, planLocal } from './local-plan.ts';
import { planRoster, type RosterPlan } from './roster-plan.ts';
import { configPathOf, isUntracked } from './source.ts';

export interface Change {
  change: string;
  effect: Effect;
}

export interface Comparison extends RosterPlan {
  local: LocalPlan;
}

export interface Drift {
  /** Null if the cluster has none. */
  file: string | null;
  differences: string[];
  /** Why the two could not be compared. */
  problem: string | null;
  notes: string[];
}

export function compareWith(folder: Folder, file: YamlFile): Comparison {
  const reading = planRoster(folder, file);
  const { config, before } = reading;
  const firstPort = config.firstPort === before.firstPort ? undefined : config.firstPort;
  const local = planLocal(folder, config, firstPort);
  // A failed save or redirection leaves one, and the defaults would drop the agents, the gateway and what is forbidden.
  const isBlank = file.text.trim() === '' && existsSync(file.path);
  if (isBlank && changesIn(local).length + reading.changes.length > 0)
    throw new InputError(`${file.path} is empty. Put its settings back, or write {} in it for the defaults.`);
  return { ...reading, local };
}

const shown = (value: unknown): string =>
  typeof value === 'string' ? value : value === undefined || value === null ? 'unset' : JSON.stringify(value);

/** Peers that differ in the same way share a line. */
export function changesIn({ updates, gateway }: LocalPlan): Change[] {
  const lines = new Map<string, { names: string[]; effect: Effect }>();
  for (const { name, differences } of updates) {
    for (const { key, from, to, effect } of differences) {
      const text = `${key}: ${shown(from)} -> ${shown(to)}`;
      lines.set(text, { names: [...(lines.get(text)?.names ?? []), name], effect });
    }
  }
  return [
    ...[...lines].map(([text, { names, effect }]) => ({ change: `~ ${names.join(', ')} ${text}`, effect })),
    ...(gateway ? [{ change: `${gateway === 'add' ? '+' : '-'} gateway`, effect: 'at-once' as const }] : []),
  ];
}

export function missingFile(dir: string): string | undefined {
  const { source } = readRecord(dir);
  if (!source?.found || configPathOf(dir)) return undefined;
  return `${source.path}, which holds this cluster's settings, is gone. Put it back, or name its new place with "venire apply --config FILE".`;
}

export function driftOf(folder: Folder): Drift {
  const path = configPathOf(folder.dir);
  const none: Drift = {
    file: path ?? null,
    differences: [],
    problem: missingFile(folder.dir) ?? null,
    notes: [],
  };
  if (!path) return none;
  try {
    const written = configFile(path);
    const { file, lines } = isUntracked(folder.dir)
      ? carryOver(folder, written)
      : { file: written, lines: [] };
    const { local, changes, unmet, notes } = compareWith(folder, file);
    const carried = lines.map((line) => `only in the cluster's folder: ${line}`);
    return {
      ...none,
      notes,
      differences: [...carried, ...changesIn(local).map(({ change }) => change), ...changes, ...unmet],
    };
  } catch (error) {
    if (error instanceof InputError) return { ...none, problem: error.message };
    throw error;
  }
}
