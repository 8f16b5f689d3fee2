import { assert, digest, ed25519PublicKey, ed25519Signer, ed25519Verifier } from '@venire/protocol';
import { signWithChosenNonces } from './chosen-nonce.ts';
import { lowest, search, type WeakLotteryMaker } from './lottery.ts';

const ticketOf = (signature: Uint8Array): string => digest('lab/ticket', signature);

/**
 * An auditor's ticket is the hash of its Ed25519 signature on the output's id.
 * The attack: a colluder waits for the honest tickets, and signs again until it beats them.
 */
export const signatureHash: WeakLotteryMaker = ({ auditors, colluders, sentries }, random) => {
  const keys = Array.from({ length: auditors }, () => random.bytes(32)).map((secret) => ({
    sign: ed25519Signer(secret),
    signAgain: signWithChosenNonces(secret),
    verify: ed25519Verifier(ed25519PublicKey(secret)),
  }));

  function seat(id: Uint8Array, signatures: Uint8Array[]): number[] {
    const seated = lowest(signatures.map(ticketOf), sentries);
    const shown = seated.every((auditor) => keys[auditor]?.verify(id, signatures[auditor] ?? id));
    assert(shown, "every winner's signature verifies");
    return seated;
  }

  return {
    needsNoAgent: true,

    fair() {
      const id = random.bytes(32);
      const signatures = keys.map(({ sign }) => sign(id));
      return seat(id, signatures);
    },

    rigged() {
      const id = random.bytes(32);
      const wanted = Math.min(colluders, sentries);
      const others = keys.slice(wanted).map(({ sign }) => sign(id));
      // The best ticket that must be left without a seat.
      const toBeat = others.map(ticketOf).sort()[sentries - wanted];
      const wins = (signature: Uint8Array): number => Number(!toBeat || ticketOf(signature) < toBeat);
      const ground = keys
        .slice(0, wanted)
        .map(({ signAgain }) => search(signAgain(id, random.bytes(64)), wins, 1));
      return seat(id, [...ground, ...others]);
    },
  };
};
