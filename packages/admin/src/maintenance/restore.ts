/** Puts a backup back. All of it is checked before anything moves, and what it replaces is kept. */

import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  makeClusterFolder,
  makeClusterPrivate,
  makePrivate,
  makePrivateDir,
  renameDurably,
} from '@venire/files';
import { type DirLock, lockDir, openNodeDir, raiseSigningFence, rosterPath } from '@venire/node';
import { type Chain, InputError, messageOf, UnavailableError } from '@venire/protocol';
import { readChain } from '@venire/verify';
import { forgetDigest, readRecord } from '../cluster-record.ts';
import { FILES, Folder, unlessDamaged } from '../folder.ts';
import { copyPrivately, makePrivateFolder } from './copy.ts';
import { chooseParts, digestOf, isPeer, type Manifest, nameOf, partOf, readManifest } from './manifest.ts';
import { roleAt } from './role.ts';

const EDITION = [FILES.roster, 'directory.json', 'directory.next.json'];

export interface RestoreOptions {
  only?: string[];
  /** Allows it to move aside what is there. */
  replace?: boolean;
}

export interface Restored extends Pick<Manifest, 'takenAt' | 'waiting'> {
  names: string[];
  /** The auditors that sign nothing until the roster is renewed. */
  silent: string[];
  agents: string[];
  /** Where what was replaced is now. */
  keptIn: string | null;
}

export async function restore(
  backup: string,
  dir: string,
  { only, replace }: RestoreOptions = {},
): Promise<Restored> {
  const manifest = readManifest(backup);
  const chosen = chooseParts([...new Set(Object.keys(manifest.files).map(partOf))], only, backup);
  const tenancies: DirLock[] = [];
  let staged: string | undefined;
  try {
    makePrivateDir(dir);
    staged = mkdtempSync(join(dir, '.restoring-'));
    makePrivate(staged);
    await stage(backup, manifest, chosen, staged);
    const peers = await markAuditors(staged, chosen);
    const parts = await withoutNeedless(staged, dir, chosen);
    const present = parts.filter((part) => existsSync(join(dir, part)));
    if (present.length > 0 && !replace) {
      const names = present.map((part) => nameOf(part) ?? part).join(', ');
      throw new InputError(
        `${dir} holds ${names} already. Name what is lost with --only, or add --replace to move these aside.`,
      );
    }
    for (const part of present.filter((one) => statSync(join(dir, one)).isDirectory()))
      tenancies.push(lockDir(join(dir, part)));
    const keptIn =
      present.length > 0 ? join(dir, 'replaced', new Date().toISOString().replaceAll(':', '-')) : null;
    makeClusterFolder(dir);
    for (const part of parts) {
      if (keptIn && present.includes(part)) {
        // Once its replacement has signed, the old folder is the one that has forgotten.
        if (peers.silent.includes(basename(part)) && isPeer(part)) raiseSigningFence(join(dir, part));
        move(join(dir, part), join(keptIn, part));
      }
      move(join(staged, part), join(dir, part));
    }
    // What came back has the settings of its day, which only a record of that day vouches for.
    if (only || !parts.includes(FILES.cluster)) forgetDigest(dir);
    makeClusterPrivate(dir);
    const waiting = Object.fromEntries(
      Object.entries(manifest.waiting).filter(([name]) => peers.agents.includes(name)),
    );
    return {
      takenAt: manifest.takenAt,
      names: parts.flatMap((part) => nameOf(part) ?? []),
      ...peers,
      waiting,
      keptIn,
    };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new UnavailableError(
      `Cannot restore into ${dir}: ${messageOf(error)}. Nothing was deleted, so run it again.`,
    );
  } finally {
    for (const tenancy of tenancies) tenancy.release();
    if (staged) rmSync(staged, { recursive: true, force: true });
  }
}

/** The digests are taken of the copies, which are what will run. */
async function stage(backup: string, { files }: Manifest, parts: string[], staged: string): Promise<void> {
  for (const [file, digest] of Object.entries(files).filter(([file]) => parts.includes(partOf(file)))) {
    const present = statSync(join(backup, file), { throwIfNoEntry: false })?.isFile();
    if (present) copyPrivately(join(backup, file), join(staged, file));
    if (present && (await digestOf(join(staged, file))) === digest) continue;
    throw new InputError(
      `The backup is damaged: ${join(backup, file)} ${present ? 'has changed' : 'is missing'}. Nothing was restored. Use another backup, or name its other parts with --only.`,
    );
  }
}

/** The copies carry the mark already. But safety should not rest on a list that anyone can edit. */
async function markAuditors(staged: string, parts: string[]): Promise<Pick<Restored, 'silent' | 'agents'>> {
  const peers = { silent: [] as string[], agents: [] as string[] };
  for (const part of parts.filter(isPeer)) {
    const role = roleAt(await openNodeDir(join(staged, part)));
    if (role === 'auditor') raiseSigningFence(join(staged, part));
    if (role) peers[role === 'auditor' ? 'silent' : 'agents'].push(basename(part));
  }
  return peers;
}

/** Leaves out a file that is there unchanged, and a roster that is no newer: an operator who went back could fork the chain. */
async function withoutNeedless(staged: string, dir: string, parts: string[]): Promise<string[]> {
  const [ours, theirs] = await Promise.all([dir, staged].map(chainAt));
  const upToDate = ours && theirs && ours.includes(theirs);
  if (ours && theirs && !upToDate && !theirs.includes(ours)) {
    throw new InputError(
      `The backup is of another cluster than the one in ${dir}. Restore it into an empty folder with --cluster.`,
    );
  }
  for (const { home } of new Folder(dir).peerDirs) {
    const held = await chainAt(home);
    if (
      !held ||
      !theirs ||
      !held.includes(theirs) ||
      held.epochs <= Math.max(theirs.epochs, ours?.epochs ?? 0)
    )
      continue;
    throw new InputError(
      `${home} holds a newer roster than the backup. Copy its roster.json and directory.json to ${dir}, and run this again.`,
    );
  }
  const needed: string[] = [];
  // It goes with the roster, but a damaged one is replaced.
  const current = [
    ...EDITION,
    ...(existsSync(join(dir, FILES.cluster)) && unlessDamaged(() => readRecord(dir)) ? [FILES.cluster] : []),
  ];
  for (const part of parts.filter((one) => !(upToDate && current.includes(one)))) {
    const [copy, there] = [join(staged, part), join(dir, part)];
    const areFiles = [copy, there].every((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    if (!areFiles || (await digestOf(copy)) !== (await digestOf(there))) needed.push(part);
  }
  return needed;
}

function move(from: string, to: string): void {
  makePrivateFolder(dirname(to));
  renameDurably(from, to);
}

/** Nothing if it is missing or damaged. */
async function chainAt(dir: string): Promise<Chain | undefined> {
  try {
    return await readChain(rosterPath(dir));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
