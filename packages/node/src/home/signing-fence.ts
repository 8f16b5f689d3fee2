/**
 * An auditor that may have forgotten what it signed must sign nothing more in that epoch, and it cannot tell
 * which epochs those are. So it makes up a nonce, and waits for an epoch that the operator signs with that nonce.
 * Such an epoch began after it came back, and every signature covers its roster's id.
 */
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, replaceJsonFile } from '@venire/files';
import { hex, toHex } from '@venire/protocol';
import { z } from 'zod';
import { membershipBundleOf, type NodeDir } from './node-dir.ts';

const fenceSchema = z.strictObject({ version: z.literal(1), nonce: hex(32).optional() });

const fencePath = (dir: string): string => join(dir, 'silent.json');

export const isSigningFenced = (dir: string): boolean => existsSync(fencePath(dir));

/** It leaves the nonce to be made later, since one backup may be restored twice. */
export function raiseSigningFence(dir: string): void {
  replaceJsonFile(fencePath(dir), { version: 1 });
}

export function fenceNonceOf(dir: string): string | undefined {
  if (!isSigningFenced(dir)) return undefined;
  const stored = readJsonFile(fencePath(dir), fenceSchema).nonce;
  const nonce = stored ?? toHex(randomBytes(32));
  if (!stored) replaceJsonFile(fencePath(dir), { version: 1, nonce });
  return nonce;
}

/** Says whether the auditor may sign in the epoch that it is in. */
export function liftSigningFence(nodeDir: NodeDir): boolean {
  const nonce = fenceNonceOf(nodeDir.dir);
  if (nonce && !membershipBundleOf(nodeDir)?.directory.resumes?.includes(nonce)) return false;
  rmSync(fencePath(nodeDir.dir), { force: true });
  return true;
}
