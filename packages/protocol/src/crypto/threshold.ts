/** Threshold BLS on BLS12-381 with signatures in G1, byte for byte as in drand's quicknet. */
import { hash_to_field } from '@noble/curves/abstract/hash-to-curve.js';
import { sha256 } from '@noble/hashes/sha2.js';
import mcl from 'mcl-wasm';
import { equalBytes, fromHex } from '../bytes.ts';
import { assert } from '../errors.ts';
import { DRAW_BYTES, type ThresholdScheme } from './suite.ts';

export const SIGNATURE_TAG = 'BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_';

const FIELD_ORDER =
  0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaabn;
const G2_GENERATOR = fromHex(
  '93e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e' +
    '024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8',
);

/** mcl's own hash has another tag built in, so noble hashes to the field and mcl maps to the curve (RFC 9380, 3). */
export function hashToG1(message: Uint8Array, tag = SIGNATURE_TAG): mcl.G1 {
  const options = { DST: tag, p: FIELD_ORDER, m: 1, k: 128, expand: 'xmd', hash: sha256 } as const;
  return hash_to_field(message, 2, options)
    .flat()
    .map((element) => {
      const fp = new mcl.Fp();
      fp.setStr(element.toString(16), 16);
      return fp.mapToG1();
    })
    .reduce((sum, point) => mcl.add(sum, point));
}

/** A second encoding of a draw would be a second draw, and mcl alone would accept the point at infinity. */
function readPoint<P extends mcl.G1 | mcl.G2>(point: P, bytes: Uint8Array): P | undefined {
  try {
    point.deserialize(bytes);
  } catch {
    return undefined;
  }
  return !point.isZero() && equalBytes(point.serialize(), bytes) ? point : undefined;
}

const readSignature = (bytes: Uint8Array): mcl.G1 | undefined =>
  bytes.length === DRAW_BYTES ? readPoint(new mcl.G1(), bytes) : undefined;

/** Whether these bytes are a usable pool key or share key. The scheme must be loaded. */
export const isSoundThresholdKey = (publicKey: Uint8Array): boolean =>
  readPoint(new mcl.G2(), publicKey) !== undefined;

/** Auditor i holds the polynomial's value at i + 1; the value at 0 is the pool's secret. */
function abscissa(auditor: number): mcl.Fr {
  const x = new mcl.Fr();
  x.setInt(auditor + 1);
  return x;
}

async function initialise(): Promise<ThresholdScheme> {
  await mcl.init(mcl.BLS12_381);
  mcl.setETHserialization(true);
  mcl.setMapToMode(mcl.IRTF);
  mcl.verifyOrderG1(true);
  mcl.verifyOrderG2(true);
  const generator = readPoint(new mcl.G2(), G2_GENERATOR);
  assert(generator, 'the generator is a point');
  const minusGenerator = new mcl.PrecomputedG2(mcl.neg(generator));

  return {
    shareSigner(secretShare) {
      const secret = new mcl.Fr();
      secret.setBigEndianMod(secretShare);
      return (message) => mcl.mul(hashToG1(message), secret).serialize();
    },

    thresholdVerifier(publicKey) {
      const key = readPoint(new mcl.G2(), publicKey);
      return (message, signature) => {
        const point = readSignature(signature);
        if (!key || !point) return false;
        const product = mcl.precomputedMillerLoop2mixed(hashToG1(message), key, point, minusGenerator);
        return mcl.finalExp(product).isOne();
      };
    },

    combine(shares) {
      const points = [...shares.values()].map(readSignature);
      if (!points.every((point) => point !== undefined)) return undefined;
      return mcl.recoverG1([...shares.keys()].map(abscissa), points).serialize();
    },
  };
}

let loaded: Promise<ThresholdScheme> | undefined;

/** mcl keeps its state in one WebAssembly instance, which a second start would replace. */
export function loadThreshold(): Promise<ThresholdScheme> {
  loaded ??= initialise();
  return loaded;
}
