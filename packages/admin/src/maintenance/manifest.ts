/** The format of a backup: a copy of a cluster's folder, and `backup.json` with each file's digest. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { suggestion } from '@venire/config';
import { readJsonFile } from '@venire/files';
import type { NodeDir } from '@venire/node';
import { fromHex, hex, InputError, type Member } from '@venire/protocol';
import { z } from 'zod';
import { FILES } from '../folder.ts';

/** No segment is empty or starts with a dot, so a path stays inside its folder. */
export const PATH_PATTERN = /^\w[\w.-]*(\/\w[\w.-]*)*$/;

const manifestSchema = z.strictObject({
  version: z.literal(1),
  takenAt: z.iso.datetime(),
  /** SHA-256, by path. */
  files: z.record(z.string().regex(PATH_PATTERN), hex(32)),
  /** How many messages were unread or undelivered, by agent. The copy counts them as handled. */
  waiting: z.record(z.string(), z.int().min(1)),
});

export type Manifest = z.output<typeof manifestSchema>;

/** The roster and the directory, which are valid only together. */
export const MEMBERSHIP_FILES = [FILES.roster, 'directory.json', 'directory.next.json'];

export const manifestPath = (backup: string): string => join(backup, 'backup.json');

export function readManifest(backup: string): Manifest {
  if (existsSync(manifestPath(backup))) return readJsonFile(manifestPath(backup), manifestSchema);
  throw new InputError(
    `${backup} is not a backup: it has no backup.json. Name a folder that "venire backup" made.`,
  );
}

export async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** A part is backed up or restored as a whole: a peer's folder, the gateway's, a viewer's, or one file at the top. */
export const partOf = (path: string): string =>
  path.split('/', path.startsWith(`${FILES.peers}/`) ? 2 : 1).join('/');

export const isPeer = (part: string): boolean => part.startsWith(`${FILES.peers}/`);

/** The part's name for `--only`. The public files at the top have none, because they are always included. */
export function nameOf(part: string): string | undefined {
  if (part === FILES.operator) return 'operator';
  return part.endsWith('.json') && !isPeer(part) ? undefined : part.split('/').at(-1);
}

export const partNames = (parts: string[]): string[] => parts.flatMap((part) => nameOf(part) ?? []);

/** A key never changes its role. A candidate counts as an auditor if it holds a share, and otherwise cannot sign. */
export function roleAt({ chain, key, dir }: NodeDir): Member['role'] | undefined {
  if (!chain) return existsSync(join(dir, 'shares')) ? 'auditor' : undefined;
  return chain.rosters.map((roster) => roster.withKey(fromHex(key))).find(Boolean)?.role;
}

export function chooseParts(parts: string[], only: string[] | undefined, source: string): string[] {
  if (!only) return parts;
  const names = partNames(parts);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new InputError(`${source} holds no "${unknown}".${suggestion(unknown, names)}`);
  return parts.filter((part) => [undefined, ...only].includes(nameOf(part)));
}
