/** Where a roster's peers listen, and who may watch them. It is separate, since a roster is public and this need not be. */
import { z } from 'zod';
import { concat, domainTag, fromHex, toHex } from '../bytes.ts';
import { ed25519Verifier } from '../crypto/ed25519.ts';
import type { Sign } from '../crypto/suite.ts';
import { encode, hash, hex, text } from '../wire/codec.ts';
import { rosterFileSchema } from './chain.ts';
import { nameSchema } from './spec.ts';

export const directorySchema = z.strictObject({
  version: z.literal(1),
  roster: hash,
  addresses: z.record(nameSchema, text),
  /** Keys that may read an auditor's status and ledger, and do nothing else. */
  viewers: z.array(hex(32)),
  /** The nonces of auditors that may not sign after a restore. Each proves that this epoch began after the restore. */
  resumes: z.array(hex(32)).min(1).optional(),
  /** Phrases that bind auditors on other machines, whatever judges they have. They may be secrets, so the roster omits them. */
  forbid: z.array(text).min(1).optional(),
  signature: hex(64),
});

/** All that a peer needs in order to move to an epoch. Both parts are signed, so anyone may carry it. */
export const membershipBundleSchema = z.strictObject({
  roster: rosterFileSchema,
  directory: directorySchema,
});

export type Directory = z.infer<typeof directorySchema>;
export type MembershipBundle = z.infer<typeof membershipBundleSchema>;
type Listings = Pick<Directory, 'addresses' | 'viewers' | 'resumes' | 'forbid'>;

const listingsSchema = z.tuple([z.array(z.tuple([text, text])), z.array(text)], text);

function signedBytes(roster: string, { addresses, viewers, resumes = [], forbid }: Listings): Uint8Array {
  const byName = Object.entries(addresses).sort(([a], [b]) => (a < b ? -1 : 1));
  return concat(
    domainTag('directory'),
    fromHex(roster),
    encode(listingsSchema, [byName, viewers, ...resumes]),
    forbid?.length ? encode(z.array(text), forbid) : new Uint8Array(),
  );
}

export function signDirectory(roster: string, listings: Listings, operator: Sign): Directory {
  const { addresses, viewers, resumes, forbid } = listings;
  const signature = toHex(operator(signedBytes(roster, listings)));
  const optional = { ...(resumes?.length ? { resumes } : {}), ...(forbid?.length ? { forbid } : {}) };
  return { version: 1, roster, addresses, viewers, ...optional, signature };
}

export const isSignedBy = (directory: Directory, operator: string): boolean =>
  ed25519Verifier(fromHex(operator))(signedBytes(directory.roster, directory), fromHex(directory.signature));
