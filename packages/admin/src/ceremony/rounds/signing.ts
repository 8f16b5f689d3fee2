import { concat, domainTag, ed25519Verifier, fromHex, type Sign, toHex } from '@venire/protocol';

/** A kind, and the digests that are signed under its tag. */
export type Claim = [kind: string, ...digests: string[]];

const bytesOf = ([kind, ...digests]: Claim): Uint8Array => concat(domainTag(kind), ...digests.map(fromHex));

export const signClaim = (claim: Claim, sign: Sign): string => toHex(sign(bytesOf(claim)));

export const isSignedBy = (key: string, claim: Claim, signature: string): boolean =>
  ed25519Verifier(fromHex(key))(bytesOf(claim), fromHex(signature));
