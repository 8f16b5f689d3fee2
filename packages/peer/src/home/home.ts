/** A peer's folder: all that it needs to run, and nothing of any other peer's secrets. */
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { multiaddr } from '@multiformats/multiaddr';
import { judgeChainSchema } from '@venire/judges/config';
import {
  equalBytes,
  fromHex,
  InputError,
  type Member,
  type Roster,
  type RosterFile,
  type Secrets,
  toHex,
} from '@venire/protocol';
import { ed25519PublicKey } from '@venire/protocol/crypto/ed25519';
import { hex } from '@venire/protocol/wire/codec';
import { z } from 'zod';
import { createLedger, type Owner } from '../ledger/database.ts';
import { createJsonFile, readJsonFile, readRoster } from './files.ts';

const keySchema = z.strictObject({ version: z.literal(1), identity: hex(32), share: hex(32).optional() });

const address = z.string().refine((value) => {
  try {
    return multiaddr(value).getComponents().length > 0;
  } catch {
    return false;
  }
}, 'an address looks like /ip4/127.0.0.1/tcp/4001');

/** Unsigned, so that an address or a judge can change without a new roster. Noise proves who answers. */
const settingsSchema = z.strictObject({
  version: z.literal(1),
  /** Null for a peer that only dials. */
  listen: address.nullable(),
  addresses: z.record(z.string(), address),
  judging: z
    .strictObject({
      sentry: judgeChainSchema,
      pool: judgeChainSchema,
      concurrency: z.int().min(1),
      baseDir: z.string(),
      agents: z.record(
        z.string(),
        z.strictObject({ criteria: z.string().optional(), allowedTools: z.array(z.string()).optional() }),
      ),
    })
    .optional(),
});

export type Settings = z.output<typeof settingsSchema>;

export interface Home {
  dir: string;
  roster: Roster;
  self: Member;
  secrets: Secrets;
  settings: Settings;
}

export const ledgerPath = (dir: string): string => join(dir, 'ledger.db');

export const ownerOf = (roster: Roster, member: Member): Owner => ({ roster: roster.id, peer: member.name });

export function createHome({ dir, roster, self, secrets, settings }: Home, file: RosterFile): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const key = { version: 1, identity: toHex(secrets.identity), share: secrets.share && toHex(secrets.share) };
  createJsonFile(join(dir, 'key.json'), key, 0o600);
  createJsonFile(join(dir, 'roster.json'), file);
  createJsonFile(join(dir, 'peer.json'), settings);
  createLedger(ledgerPath(dir), ownerOf(roster, self));
}

export const readSettings = (dir: string): Settings => readJsonFile(join(dir, 'peer.json'), settingsSchema);

export async function openHome(dir: string): Promise<Home> {
  const keyPath = join(dir, 'key.json');
  if (!existsSync(keyPath)) {
    throw new InputError(
      `${dir} is not a peer's folder: it has no key.json. "venire init" makes one for each peer.`,
    );
  }
  const key = readJsonFile(keyPath, keySchema);
  const secrets = { identity: fromHex(key.identity), share: key.share ? fromHex(key.share) : undefined };
  const roster = await readRoster(join(dir, 'roster.json'));
  const publicKey = ed25519PublicKey(secrets.identity);
  const self = roster.members.find((member) => equalBytes(member.key, publicKey));
  if (!self)
    throw new InputError(`The key in ${keyPath} is not on the roster beside it. Restore the right pair.`);
  if (self.role === 'auditor' && !ownsShare(roster, self, secrets.share)) {
    throw new InputError(`${keyPath} does not hold ${self.name}'s share of the pool's key. Restore it.`);
  }
  return { dir, roster, self, secrets, settings: readSettings(dir) };
}

function ownsShare(roster: Roster, self: Member, share: Uint8Array | undefined): boolean {
  if (!share) return false;
  // Too short to be any draw's message.
  const probe = new Uint8Array(1);
  return roster.shareVerifier(self.index)(probe, roster.suite.shareSigner(share)(probe));
}
