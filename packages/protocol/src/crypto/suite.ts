export type Sign = (message: Uint8Array) => Uint8Array;
export type Verify = (message: Uint8Array, signature: Uint8Array) => boolean;

export interface ThresholdScheme {
  shareSigner(secretShare: Uint8Array): Sign;
  /** Checks a share under its auditor's share key, or a combined signature under the pool's key. */
  thresholdVerifier(publicKey: Uint8Array): Verify;
  /** Shares are keyed by auditor index. Gives nothing if one of them is not a point. */
  combine(shares: Map<number, Uint8Array>): Uint8Array | undefined;
}

/** The cryptography that the protocol uses. Each function binds a key, so that the key is parsed once. */
export interface Suite extends ThresholdScheme {
  signer(secretKey: Uint8Array): Sign;
  verifier(publicKey: Uint8Array): Verify;
}

export const SIGNATURE_BYTES = 64;
export const DRAW_BYTES = 48;
