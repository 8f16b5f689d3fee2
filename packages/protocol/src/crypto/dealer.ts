import { bls12_381 } from '@noble/curves/bls12-381.js';
import { bytesToNumberBE } from '@noble/curves/utils.js';

export interface Dealing {
  poolKey: Uint8Array;
  shares: { secret: Uint8Array; publicKey: Uint8Array }[];
}

const { Fr } = bls12_381.fields;

/**
 * Shamir's sharing of a fresh pool key. Whoever holds the whole key can foresee every draw,
 * so it is never returned.
 */
export function deal(auditors: number, threshold: number, random: (length: number) => Uint8Array): Dealing {
  // 64 bytes for a 255-bit field leave no measurable bias.
  const coefficients = Array.from({ length: threshold }, () => Fr.create(bytesToNumberBE(random(64))));
  const valueAt = (x: number): bigint =>
    coefficients.reduceRight((sum, coefficient) => Fr.add(Fr.mul(sum, BigInt(x)), coefficient), 0n);
  const publicKeyOf = (secret: bigint): Uint8Array => bls12_381.G2.Point.BASE.multiply(secret).toBytes(true);

  return {
    poolKey: publicKeyOf(valueAt(0)),
    shares: Array.from({ length: auditors }, (_, index) => {
      const secret = valueAt(index + 1);
      return { secret: Fr.toBytes(secret), publicKey: publicKeyOf(secret) };
    }),
  };
}
