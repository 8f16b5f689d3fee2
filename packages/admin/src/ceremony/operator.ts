/** The operator's key, which signs ceremony lists and rosters. The operator never holds a share of the pool key. */

import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  createJsonFile,
  decodeText,
  makeClusterFolder,
  makeClusterPrivate,
  readJsonFile,
} from '@venire/files';
import { ed25519PublicKey, fromHex, hex, InputError, isSoundKey, messageOf, toHex } from '@venire/protocol';
import { z } from 'zod';
import { FILES } from '../folder.ts';

const operatorSchema = z.strictObject({ version: z.literal(1), identity: hex(32) });

const pathIn = (clusterDir: string): string => join(clusterDir, FILES.operator);

export const operatorKeyOf = (secret: Uint8Array): string => toHex(ed25519PublicKey(secret));

export const hasOperator = (clusterDir: string): boolean => existsSync(pathIn(clusterDir));

export function readOperator(clusterDir: string): Uint8Array {
  if (!hasOperator(clusterDir)) {
    throw new InputError(
      `${clusterDir} has no ${FILES.operator}. Run this on the operator's host, or name its folder with --cluster. For a new cluster, begin with "venire ceremony operator".`,
    );
  }
  makeClusterPrivate(clusterDir);
  return fromHex(readJsonFile(pathIn(clusterDir), operatorSchema).identity);
}

export function storeOperator(clusterDir: string, secret: Uint8Array): void {
  makeClusterFolder(clusterDir);
  createJsonFile(pathIn(clusterDir), { version: 1, identity: toHex(secret) }, 0o600);
}

/** Gives the existing key if there is one. */
export function createOperator(clusterDir: string): Uint8Array {
  if (hasOperator(clusterDir)) return readOperator(clusterDir);
  if (existsSync(join(clusterDir, FILES.roster))) {
    throw new InputError(
      `The cluster in ${clusterDir} has an operator already, whose ${FILES.operator} is not here. Restore it, or choose another folder for a new cluster.`,
    );
  }
  const secret = randomBytes(32);
  try {
    storeOperator(clusterDir, secret);
  } catch (error) {
    throw new InputError(`Cannot write ${pathIn(clusterDir)}: ${messageOf(error)}`, { cause: error });
  }
  return secret;
}

const PRINTED_KEY = /^(?:([\da-f]{64})|\{\s*"operator":\s*"([\da-f]{64})"\s*\})$/i;

/** Takes what `venire ceremony operator` printed, or the name of a file that holds it. */
export function readOperatorKey(keyOrFile: string): string {
  const advice = 'Give the public key that "venire ceremony operator" prints, or a file that holds it.';
  let text = keyOrFile.trim();
  if (!PRINTED_KEY.test(text)) {
    try {
      text = decodeText(readFileSync(keyOrFile)).trim();
    } catch (error) {
      throw new InputError(
        `The operator "${keyOrFile}" is no key and no readable file (${messageOf(error)}). ${advice}`,
      );
    }
  }
  if (text.includes('"identity"'))
    throw new InputError(`${keyOrFile} holds a secret key, which must stay on its own host. ${advice}`);
  const [, bare, wrapped] = PRINTED_KEY.exec(text) ?? [];
  const key = (bare ?? wrapped)?.toLowerCase();
  if (!key || !isSoundKey(fromHex(key)))
    throw new InputError(`${keyOrFile} is not an operator's key. ${advice}`);
  return key;
}
