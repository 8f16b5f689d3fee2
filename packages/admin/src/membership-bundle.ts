/** The roster and the directory that a cluster's folder holds, at its top and in its peers' folders. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, renameDurably, replaceJsonFile } from '@venire/files';
import { directoryPath, readDirectory, rosterPath } from '@venire/node';
import {
  type Chain,
  type Directory,
  directorySchema,
  InputError,
  isSignedBy,
  type MembershipBundle,
} from '@venire/protocol';
import { readChain } from '@venire/verify';

export interface Membership {
  chain: Chain;
  /** A cluster from `init` has none until its roster first changes. */
  directory?: Directory;
}

const nextDirectoryPath = (dir: string): string => join(dir, 'directory.next.json');

/** Replacing roster.json is the one step that counts, and on either side of it the matching directory is there. */
export function storeBundle(dir: string, { roster, directory }: MembershipBundle): void {
  replaceJsonFile(nextDirectoryPath(dir), directory);
  replaceJsonFile(rosterPath(dir), roster);
  renameDurably(nextDirectoryPath(dir), directoryPath(dir));
}

/** Running peers turn by themselves, so one of theirs may be ahead. It counts only if it continues the folder's. */
export async function newestMembership(dir: string, homes: string[]): Promise<Membership | undefined> {
  let known = existsSync(rosterPath(dir)) ? await membershipAt(dir) : undefined;
  for (const home of homes) {
    if (claimedEpochAt(home) < (known?.chain.epochs ?? 0)) continue;
    // A damaged folder is for its own peer, and for `doctor`, to report.
    const other = await membershipAt(home).catch((error) => {
      if (!(error instanceof InputError)) throw error;
    });
    if (other && (!known || other.chain.includes(known.chain))) known = other;
  }
  return known;
}

async function membershipAt(dir: string): Promise<Membership> {
  const chain = await readChain(rosterPath(dir));
  const { id, terms } = chain.current;
  const path = nextDirectoryPath(dir);
  const next = existsSync(path) ? readJsonFile(path, directorySchema) : undefined;
  const cutShort = next?.roster === id && isSignedBy(next, terms.operator);
  return { chain, directory: cutShort ? next : readDirectory(dir, terms.operator) };
}

/** Unverified, since checking every agent's copy of the same roster would take seconds. */
export function claimedEpochAt(home: string): number {
  try {
    return Number(JSON.parse(readFileSync(rosterPath(home), 'utf8')).epoch);
  } catch {
    return -1;
  }
}
