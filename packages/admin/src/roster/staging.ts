/**
 * On one machine the command makes a new peer's folder itself. The folder waits under change/ until a roster lists
 * its key, so a change that fails leaves the cluster's own folders as they were.
 */
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { storedMaintenance, storeMaintenance } from '@venire/config';
import { renameDurably } from '@venire/files';
import { adopt, epochsWithLedger, isLocked, ledgerPath, readKeys, tryLock } from '@venire/node';
import { ed25519PublicKey, type Member, type MembershipBundle, UnavailableError } from '@venire/protocol';
import { type Cluster, Folder, type Service, unlessDamaged } from '../folder.ts';
import { withdrawGatewayKey } from '../gateway-dir.ts';
import { stopHolder } from '../lifecycle.ts';

const LEAVE_MS = 20_000;

/** It has the layout of a cluster's folder. */
export const stagingOf = ({ dir }: { dir: string }): Folder => new Folder(join(dir, 'change'));

/** One change at a time from a folder, or its key could sign two rosters for one epoch. */
export function lockRoster(folder: { dir: string }): (() => void) | undefined {
  const { dir } = stagingOf(folder);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return tryLock(dir);
}

export function memberAt({ roster }: Cluster, home: string): Member | undefined {
  const keys = unlessDamaged(() => readKeys(home));
  return keys && roster.withKey(ed25519PublicKey(keys.identity));
}

/** Those whose keys never reached a roster. */
export async function discardStaged(cluster: Cluster): Promise<void> {
  for (const { home } of stagingOf(cluster).peerDirs.filter((one) => !memberAt(cluster, one.home))) {
    await stopHolder(home);
    rmSync(home, { recursive: true });
  }
}

/** Moves the staged folders that the roster lists into peers/. Each step can be repeated after a crash. */
export async function placeStaged(cluster: Cluster, edition: MembershipBundle): Promise<Service[]> {
  const placed: Service[] = [];
  for (const { name, home: staged } of stagingOf(cluster).peerDirs) {
    const member = memberAt(cluster, staged);
    if (!member) continue;
    const home = cluster.homeOf(member);
    const joined = cluster.chain.rosters.findIndex((roster) => roster.withKey(member.key));
    const predecessor = cluster.chain.rosters[joined - 1]?.named(name);
    await stopHolder(staged);
    if (existsSync(home)) await vacate(home, predecessor);
    if (predecessor && existsSync(home)) storeMaintenance(staged, storedMaintenance(home));
    // Before the roster, since an agent takes its record of steps from the last of them.
    if (predecessor && existsSync(home)) moveLedgers(home, staged, joined);
    if (predecessor) withdrawGatewayKey(cluster, name);
    await adopt(staged, edition);
    if (existsSync(home)) retire(cluster, { name, home });
    mkdirSync(join(home, '..'), { recursive: true, mode: 0o700 });
    renameDurably(staged, home);
    placed.push({ name, home });
  }
  return placed;
}

/** An agent's folder may be held by its owner's program, which is not ours to end. It leaves when it hears of the roster. */
async function vacate(home: string, holder: Member | undefined): Promise<void> {
  if (holder?.role === 'auditor') return stopHolder(home);
  for (const deadlineMs = Date.now() + LEAVE_MS; isLocked(home); await sleep(50)) {
    if (Date.now() > deadlineMs) {
      throw new UnavailableError(
        `The new roster is in force, but a process still holds ${home}. Stop it, and run this command again to put the new folder in its place.`,
      );
    }
  }
}

/** The log goes first, so that a ledger which is still in the old folder says that the move is not over. */
function moveLedgers(from: string, to: string, beforeEpoch: number): void {
  for (const epoch of epochsWithLedger(from).filter((one) => one < beforeEpoch)) {
    for (const suffix of ['-wal', '-shm', ''].filter((one) => existsSync(ledgerPath(from, epoch) + one)))
      renameSync(ledgerPath(from, epoch) + suffix, ledgerPath(to, epoch) + suffix);
  }
}

/** A folder with keys that have been used is never deleted. Returns its new place. */
export function retire({ dir }: Folder, { name, home }: Service): string {
  const retired = join(dir, 'retired');
  mkdirSync(retired, { recursive: true, mode: 0o700 });
  const taken = readdirSync(retired);
  let count = 1;
  while (taken.includes(`${name}.${count}`)) count++;
  const place = join(retired, `${name}.${count}`);
  renameDurably(home, place);
  return place;
}
