import { createHash } from 'node:crypto';
import { ed25519 } from '@noble/curves/ed25519.js';
import { bytesToNumberLE } from '@noble/curves/utils.js';
import { concat } from '@venire/protocol';

const { BASE, Fn } = ed25519.Point;

/**
 * RFC 8032 (5.1.6) derives the nonce from the message, but no verifier can tell whether a signer did.
 * Each call of the result gives another valid signature on the same message. Any two of them give the key away,
 * so an attacker shows only one.
 */
export function signWithChosenNonces(
  secretKey: Uint8Array,
): (message: Uint8Array, entropy: Uint8Array) => () => Uint8Array {
  const { scalar, pointBytes: publicKey } = ed25519.utils.getExtendedPublicKey(secretKey);
  return (message, entropy) => {
    let nonce = Fn.create(bytesToNumberLE(entropy));
    let commitment = BASE.multiplyUnsafe(nonce);
    return () => {
      // Stepping the nonce costs one addition, where a fresh one would cost a multiplication.
      nonce = Fn.add(nonce, 1n);
      commitment = commitment.add(BASE);
      const encoded = commitment.toBytes();
      const hash = createHash('sha512').update(encoded).update(publicKey).update(message).digest();
      const response = Fn.create(nonce + bytesToNumberLE(hash) * scalar);
      return concat(encoded, Fn.toBytes(response));
    };
  };
}
