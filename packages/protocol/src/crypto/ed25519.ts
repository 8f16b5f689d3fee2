import { createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
import { ed25519 } from '@noble/curves/ed25519.js';
import { equalBytes, fromHex } from '../bytes.ts';
import { SIGNATURE_BYTES, type Sign, type Verify } from './suite.ts';

// RFC 8410's DER headers, which node:crypto wants around a raw key.
const PRIVATE_HEADER = fromHex('302e020100300506032b657004220420');
const PUBLIC_HEADER = fromHex('302a300506032b6570032100');
const IDENTITY = fromHex(`01${'00'.repeat(31)}`);

const privateKeyOf = (secretKey: Uint8Array): ReturnType<typeof createPrivateKey> =>
  createPrivateKey({ key: Buffer.concat([PRIVATE_HEADER, secretKey]), format: 'der', type: 'pkcs8' });

export function ed25519PublicKey(secretKey: Uint8Array): Uint8Array {
  const der = createPublicKey(privateKeyOf(secretKey)).export({ format: 'der', type: 'spki' });
  return der.subarray(PUBLIC_HEADER.length);
}

export function ed25519Signer(secretKey: Uint8Array): Sign {
  const key = privateKeyOf(secretKey);
  return (message) => sign(null, message, key);
}

/**
 * RFC 8032 without the cofactor. Libraries differ on points of small order. Keys have prime order
 * (`isSoundKey`), which leaves the identity as the only such R that could verify, and it is refused here.
 */
export function ed25519Verifier(publicKey: Uint8Array): Verify {
  const key = createPublicKey({
    key: Buffer.concat([PUBLIC_HEADER, publicKey]),
    format: 'der',
    type: 'spki',
  });
  return (message, signature) =>
    signature.length === SIGNATURE_BYTES &&
    !equalBytes(signature.subarray(0, 32), IDENTITY) &&
    verify(null, message, key, signature);
}

/** Whether a public key is the canonical encoding of a point of prime order. */
export function isSoundKey(publicKey: Uint8Array): boolean {
  try {
    const point = ed25519.Point.fromBytes(publicKey, false);
    return !point.isSmallOrder() && point.isTorsionFree();
  } catch {
    return false;
  }
}
