/** A peer's secrets: one identity for life, and a share of each pool key. */
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createJsonFile, makePrivate, readJsonFile, replaceJsonFile } from '@venire/files';
import { digest, fromHex, hex, InputError, type Secrets, toHex } from '@venire/protocol';
import { z } from 'zod';

/** The share in this file comes from a dealer. A ceremony stores its share elsewhere, so key.json is never rewritten. */
const keySchema = z.strictObject({ version: z.literal(1), identity: hex(32), share: hex(32).optional() });
const shareSchema = z.strictObject({ version: z.literal(1), share: hex(32) });

export const keyPath = (dir: string): string => join(dir, 'key.json');

const sharePath = (dir: string, poolKey: string): string =>
  join(dir, 'shares', `${digest('pool-key', fromHex(poolKey)).slice(0, 32)}.json`);

export function createKeys(dir: string, { identity, share }: Secrets): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  makePrivate(dir);
  createJsonFile(
    keyPath(dir),
    { version: 1, identity: toHex(identity), share: share && toHex(share) },
    0o600,
  );
}

export function readKeys(dir: string): Secrets {
  if (!existsSync(keyPath(dir))) {
    throw new InputError(
      `${dir} is not a peer's folder: it has no key.json. In a container, mount the peer's volume there. For a new peer, "venire init" or "venire ceremony card" makes the folder.`,
    );
  }
  const { identity, share } = readJsonFile(keyPath(dir), keySchema);
  return { identity: fromHex(identity), share: share ? fromHex(share) : undefined };
}

export function storeShare(dir: string, poolKey: string, share: Uint8Array): void {
  const path = sharePath(dir, poolKey);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceJsonFile(path, { version: 1, share: toHex(share) }, 0o600);
}

export function readShare(dir: string, poolKey: string): Uint8Array | undefined {
  const path = sharePath(dir, poolKey);
  return existsSync(path) ? fromHex(readJsonFile(path, shareSchema).share) : readKeys(dir).share;
}
