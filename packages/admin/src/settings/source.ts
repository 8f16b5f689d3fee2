/** Which file a cluster's settings come from. */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import {
  auditorName,
  configFile,
  configPath,
  configSchema,
  DEFAULT_AGENT,
  DEFAULT_CONFIG_FILE,
  type YamlFile,
} from '@venire/config';
import { type Layout, readRecord, type Source, updateRecord } from '../cluster-record.ts';
import { FILES } from '../folder.ts';

/** The digest covers the file's path too, because judges' modules are resolved from it. */
export const digestOf = ({ path, text }: YamlFile): string =>
  createHash('sha256')
    .update(`${resolve(path)}\0${text}`)
    .digest('hex');

export function layoutOf(file: YamlFile): Layout {
  const { auditors, agents, firstPort } = file.parse(configSchema);
  const names = Object.keys(agents);
  return {
    auditors: Array.isArray(file.at(['auditors'])) ? auditors.map(auditorName) : auditors.length,
    agents: names.length > 0 ? names : [DEFAULT_AGENT],
    firstPort,
  };
}

export const sourceOf = (dir: string, file: YamlFile, layout = layoutOf(file)): Source => ({
  path: resolve(file.path),
  relative: relative(dir, file.path),
  found: existsSync(file.path),
  digest: digestOf(file),
  layout,
});

/** A folder from before `venire apply`, whose own files may hold changes that no configuration has. */
export const isUntracked = (dir: string): boolean =>
  readRecord(dir).source === undefined &&
  [FILES.roster, FILES.peers, FILES.viewer].some((part) => existsSync(join(dir, part)));

/** Gives undefined if the cluster has no file, or if the file is gone. For an untracked folder this is a guess. */
export function configPathOf(dir: string): string | undefined {
  const { source } = readRecord(dir);
  if (source === null || (!source && !isUntracked(dir))) return undefined;
  const places = source
    ? [resolve(dir, source.relative), source.path]
    : ['.', '..'].map((place) => resolve(dir, place, DEFAULT_CONFIG_FILE));
  return places.find(existsSync);
}

/** Once a folder follows a file, a ceremony's commands read that file, wherever they are run. */
export const ceremonyFileOf = (dir: string, given?: string): YamlFile =>
  configFile(configPath(given ?? (isUntracked(dir) ? undefined : configPathOf(dir))));

/** Says that the file is gone, if it is. */
export function missingFile(dir: string): string | undefined {
  const { source } = readRecord(dir);
  if (!source?.found || configPathOf(dir)) return undefined;
  return `${source.path}, which holds this cluster's settings, is gone. Put it back, or name its new place with "venire apply --config FILE".`;
}

/**
 * Records the file for a ceremony's commands, several of which may read it for one folder. None applies all of it, so
 * if the file has changed in between, the next start compares it with the folder.
 */
export function track(dir: string, file: YamlFile): void {
  const [{ source: old }, source] = [readRecord(dir), sourceOf(dir, file)];
  if (old && !source.found) return;
  const isSame = !old || old.digest === source.digest;
  // An existing roster came from an earlier file, whose layout is kept.
  const layout = old && existsSync(join(dir, FILES.roster)) ? old.layout : source.layout;
  updateRecord(dir, { source: { ...source, layout, digest: isSame ? source.digest : null } });
}

/** A peer that `venire roster add` took from the file now counts as listed, so that taking it out of the file removes it. */
export function trackJoined(dir: string, file: YamlFile, joined: string[]): void {
  const { source } = readRecord(dir);
  if (!source) return;
  const [old, now] = [source.layout, layoutOf(file)];
  const among = (listed: string[]): string[] => joined.filter((name) => listed.includes(name));
  const newAgents = among(now.agents);
  // The default agent was kept on purpose, so the next `apply` must not think that the file has dropped it.
  const kept = old.agents.filter((name) => now.agents.includes(name) || name !== DEFAULT_AGENT);
  const agents = newAgents.length > 0 ? [...kept, ...newAgents] : old.agents;
  const auditors =
    Array.isArray(old.auditors) && Array.isArray(now.auditors)
      ? [...old.auditors, ...among(now.auditors)]
      : old.auditors;
  updateRecord(dir, { source: { ...source, layout: { ...old, auditors, agents } } });
}
