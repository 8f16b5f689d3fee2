/** The points and signatures on which libraries disagree. */
import { createHash } from 'node:crypto';
import { bls12_381 } from '@noble/curves/bls12-381.js';
import { ED25519_TORSION_SUBGROUP, ed25519 } from '@noble/curves/ed25519.js';
import { bytesToNumberBE, bytesToNumberLE, numberToBytesBE, numberToBytesLE } from '@noble/curves/utils.js';
import { concat } from '@venire/protocol';
import { signedBytes } from '../../../protocol/src/wire/statement.ts';
import { founding, pack, roster } from './forge.ts';

const { Point } = ed25519;
const { Fp } = bls12_381.fields;
const ORDER = Point.Fn.ORDER;

export const TORSION = ED25519_TORSION_SUBGROUP.map((hex) => Point.fromHex(hex));
export const ORDER_EIGHT = TORSION.find((point) => !point.double().double().is0());
export const withTorsion = (key, torsion) => Point.fromHex(key).add(torsion).toHex();

/** Ed25519 by hand, with a chosen nonce r, and with `torsion` added to R and `excess` to S. */
export function signWith(fields, { r = 7n, torsion = Point.ZERO, excess = 0n }) {
  const payload = pack(fields);
  const { scalar, pointBytes } = ed25519.utils.getExtendedPublicKey(founding.secrets[fields.signer].identity);
  const R = Point.BASE.multiplyUnsafe(r).add(torsion).toBytes();
  const hash = createHash('sha512').update(concat(R, pointBytes, signedBytes(roster, fields.kind, payload)));
  const S = (r + bytesToNumberLE(hash.digest()) * scalar) % ORDER;
  return concat(payload, R, numberToBytesLE(S + excess * ORDER, 32));
}

/** Under the identity as a key, R = B and S = 1 sign any message. */
export const SIGNS_ANYTHING = `${Point.BASE.toHex()}01${'00'.repeat(31)}`;

const FLAGS = { compressed: 0x80, infinity: 0x40, larger: 0x20 };
export const toggle = (point, flag) => point.with(0, point[0] ^ FLAGS[flag]);
export const infinity = (length) => toggle(toggle(new Uint8Array(length), 'compressed'), 'infinity');

/** The pairing cannot see a part of order 3, so only a check of the subgroup refuses this. */
export function outsideSubgroup(draw) {
  const { Point: G1 } = bls12_381.G1;
  const { x, y } = G1.fromBytes(draw)
    .add(G1.fromAffine({ x: 0n, y: 2n }))
    .toAffine();
  const bytes = toggle(numberToBytesBE(x, 48), 'compressed');
  return 2n * y > Fp.ORDER ? toggle(bytes, 'larger') : bytes;
}

/** The same point with x + p for x, if that fits under the flags. */
export function unreduced(draw) {
  const bytes = numberToBytesBE(bytesToNumberBE(draw) + Fp.ORDER, 48);
  return bytes[0] >> 5 === draw[0] >> 5 ? bytes : undefined;
}

/** In G1's curve x = 1 has no y. In G2's, x = 2 has one, outside the subgroup. */
export const compressedX = (x, length) => toggle(numberToBytesBE(x, length), 'compressed');
