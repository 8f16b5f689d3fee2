import { ed25519Signer, ed25519Verifier } from './ed25519.ts';
import type { Suite } from './suite.ts';
import { loadThreshold } from './threshold.ts';

export async function loadSuite(): Promise<Suite> {
  return { signer: ed25519Signer, verifier: ed25519Verifier, ...(await loadThreshold()) };
}
