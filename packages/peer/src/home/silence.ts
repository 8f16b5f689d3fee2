/**
 * An auditor that may have forgotten what it signed must sign nothing more in that epoch, and it cannot tell
 * which epochs those are. Every signature covers its roster's id, so one that begins after it came back is safe.
 */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readJsonFile, replaceJsonFile } from './files.ts';

/** `until` is the first epoch in which it may sign, once that is known. */
const silenceSchema = z.strictObject({ version: z.literal(1), until: z.int().min(1).nullable() });

const silencePath = (dir: string): string => join(dir, 'silent.json');

export const isSilent = (dir: string): boolean => existsSync(silencePath(dir));

export function silence(dir: string): void {
  replaceJsonFile(silencePath(dir), { version: 1, until: null });
}

/** The operator has just said that this epoch is the newest, so the next does not exist yet. */
export function silenceThrough(dir: string, epoch: number): void {
  if (silentUntil(dir) === null) replaceJsonFile(silencePath(dir), { version: 1, until: epoch + 1 });
}

/** Says whether the auditor may sign in this epoch. */
export function endSilence(dir: string, epoch: number): boolean {
  if (isSilent(dir) && epoch < (silentUntil(dir) ?? Number.POSITIVE_INFINITY)) return false;
  rmSync(silencePath(dir), { force: true });
  return true;
}

const silentUntil = (dir: string): number | null => readJsonFile(silencePath(dir), silenceSchema).until;
