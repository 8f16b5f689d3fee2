/** The folders on this machine that hold settings. */
import { existsSync } from 'node:fs';
import { isCandidate } from '@venire/node';
import { cardAt, viewerHome } from '../ceremony/card.ts';
import { Cluster, type Folder, type Service, unlessDamaged } from '../folder.ts';

export interface SettingsDir extends Service {
  /** A removed peer no longer runs, but its ledgers still hold bodies. */
  kind: 'auditor' | 'agent' | 'viewer' | 'removed';
}

export function viewerOf({ dir }: Folder): SettingsDir[] {
  const home = viewerHome(dir);
  const card = existsSync(home) ? unlessDamaged(() => cardAt(home)) : undefined;
  return card ? [{ name: card.name, home, kind: 'viewer' }] : [];
}

/** The auditors come first, and members are in the roster's order. */
export function settingsDirsIn(folder: Folder): SettingsDir[] {
  const auditors = folder.auditorServices.map((service): SettingsDir => ({ ...service, kind: 'auditor' }));
  const members = folder instanceof Cluster ? folder.locals.map(({ name }) => name) : [];
  const others = folder.peerDirs
    .filter(({ name }) => !auditors.some((auditor) => auditor.name === name))
    .map(
      (one): SettingsDir => ({
        ...one,
        kind: members.includes(one.name) || isCandidate(one.home) ? 'agent' : 'removed',
      }),
    )
    .sort((a, b) => members.indexOf(a.name) - members.indexOf(b.name));
  return [...auditors, ...others, ...viewerOf(folder)];
}
