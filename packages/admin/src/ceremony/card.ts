/** A card is all that a host gives the operator: a peer's name, public key and address, signed with that key. */

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  addressFlaw,
  checkAddress,
  checkListener,
  listenerFor,
  type NodeSettings,
  readSettings,
  settingsPath,
} from '@venire/config';
import { makeClusterFolder, readJsonFile, replaceJsonFile } from '@venire/files';
import { createCandidate, isCandidate, keyPath, readKeys } from '@venire/node';
import {
  digest,
  ed25519Signer,
  encode,
  fromHex,
  hex,
  InputError,
  isSoundKey,
  messageOf,
  nameSchema,
  namesFlaw,
} from '@venire/protocol';
import { z } from 'zod';
import { FILES, viewerHome } from '../folder.ts';
import { type Claim, isSignedBy, signClaim } from './rounds/signing.ts';

const CARD_FILE = 'card.json';

const claimsSchema = z.strictObject({
  version: z.literal(1),
  name: nameSchema,
  role: z.enum(['auditor', 'agent', 'viewer']),
  key: hex(32),
  /** Null for a peer that only dials. */
  address: z.string().nullable(),
  operator: hex(32),
});

const cardSchema = claimsSchema.extend({ signature: hex(64) });

type Claims = z.infer<typeof claimsSchema>;
export type Card = z.infer<typeof cardSchema>;
export type CardWithPath = Card & { path: string };

const claimOf = (claims: Claims): Claim => ['card', digest('card', encode(claimsSchema, claims))];

export function readCard(path: string): Card {
  const card = parseCard(path);
  const { signature, ...claims } = card;
  if (!isSoundKey(fromHex(card.key)) || !isSignedBy(card.key, claimOf(claims), signature)) {
    throw new InputError(
      `${path} was changed after its peer signed it. Make it again with "venire ceremony card" on that peer's host.`,
    );
  }
  const flaw =
    card.address === null ? card.role === 'auditor' && 'an auditor needs one' : addressFlaw(card.address);
  if (flaw) throw new InputError(`In ${path}, the address is wrong: ${flaw}.`);
  return card;
}

function parseCard(path: string): Card {
  try {
    return readJsonFile(path, cardSchema);
  } catch (error) {
    throw new InputError(`${messageOf(error)}\nA card is what "venire ceremony card" prints, unchanged.`);
  }
}

/** Each path is a card, or a folder whose `.json` files are cards. A card that comes up twice counts once. */
export function readCards(paths: string[]): CardWithPath[] {
  const cards = paths.flatMap(filesAt).map((path) => ({ ...readCard(path), path }));
  return cards.filter((card, index) => cards.findIndex((one) => one.signature === card.signature) === index);
}

export function checkCards(cards: CardWithPath[], operator: string): void {
  for (const [index, card] of cards.entries()) {
    if (card.operator !== operator) {
      throw new InputError(
        `${card.path} is a card for another operator (${card.operator}). Have its host make one in a new folder, with --operator ${operator}.`,
      );
    }
    for (const other of cards.slice(0, index)) {
      const shared =
        (namesFlaw([other.name, card.name]) && 'name') ||
        (other.key === card.key && 'key') ||
        (card.address && other.address === card.address && 'address');
      if (shared)
        throw new InputError(
          `${other.path} and ${card.path} have the same ${shared}. Each peer needs its own.`,
        );
    }
  }
}

function filesAt(path: string): string[] {
  let names: string[];
  try {
    if (!statSync(path).isDirectory()) return [path];
    names = readdirSync(path).filter((name) => /^[^.].*\.json$/i.test(name));
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error)}`);
  }
  if (names.length === 0) throw new InputError(`${path} holds no card. Save each as a .json file.`);
  return names.sort().map((name) => join(path, name));
}

export interface CardRequest extends Pick<Card, 'name' | 'role' | 'operator'> {
  /** If the peer exists, a setting that is left out keeps its value. */
  address?: string | null;
  listen?: string;
  judging?: NodeSettings['judging'];
}

export const homeOfCard = (clusterDir: string, { name, role }: Pick<Card, 'name' | 'role'>): string =>
  role === 'viewer' ? viewerHome(clusterDir) : join(clusterDir, FILES.peers, name);

/** The card that `makeCard` last gave for this folder. */
export const cardAt = (home: string): Card | undefined =>
  existsSync(join(home, CARD_FILE)) ? readCard(join(home, CARD_FILE)) : undefined;

/** Makes a peer's folder and key once. A later call may change its address, and its judges until it is on a roster. */
export function makeCard(clusterDir: string, wanted: CardRequest): Card {
  const { name, role, operator } = wanted;
  const badName = nameSchema.safeParse(name).error?.issues[0]?.message;
  if (badName) throw new InputError(`"${name}" cannot be a peer's name: ${badName}.`);
  const home = homeOfCard(clusterDir, wanted);
  const old = cardAt(home);
  if (old ? old.name !== name || old.role !== role || old.operator !== operator : existsSync(keyPath(home))) {
    const whose = old ? `the ${old.role} ${old.name} of the operator ${old.operator}` : 'a peer with no card';
    throw new InputError(
      `${home} is ${whose}, and keys are never overwritten. Choose another name or folder.`,
    );
  }
  const address = wanted.address ?? old?.address ?? null;
  checkPlace(role, address, wanted.listen);
  const isMember = old !== undefined && !isCandidate(home);
  if (isMember && address === old.address) return old;

  const kept = old && readSettings(home);
  const listen =
    wanted.listen ?? (kept && address === old?.address ? kept.listen : address && listenerFor(address));
  const settings: NodeSettings = {
    version: 1,
    addresses: {},
    ...kept,
    listen,
    judging: isMember ? kept?.judging : (wanted.judging ?? kept?.judging),
  };
  try {
    makeClusterFolder(clusterDir);
    const key = old?.key ?? createCandidate(home, { name, operator, settings });
    const claims: Claims = { version: 1, name, role, key, address, operator };
    const card = { ...claims, signature: signClaim(claimOf(claims), ed25519Signer(readKeys(home).identity)) };
    if (old) replaceJsonFile(settingsPath(home), settings);
    replaceJsonFile(join(home, CARD_FILE), card);
    return card;
  } catch (error) {
    throw new InputError(`Cannot write the peer in ${home}: ${messageOf(error)}`, { cause: error });
  }
}

function checkPlace(role: Card['role'], address: string | null, listen?: string): void {
  if (address === null && (role === 'auditor' || listen !== undefined))
    throw new InputError('Say where others reach this peer, as in --address /dns4/a1.example.org/tcp/4001.');
  if (address !== null && role === 'viewer')
    throw new InputError('A viewer only dials, so it takes no --address.');
  if (address !== null) checkAddress('--address', address);
  if (listen !== undefined) checkListener(listen);
}
