import { FAULTS } from '@venire/node';
import { attempt, Refusal, readFaultProof, UnavailableError } from '@venire/protocol';
import type { ClusterView } from '../cluster/cluster-view.ts';
import type { AuditorRecord } from '../views.ts';
import { fromBase64 } from './rows.ts';

export type Proof = AuditorRecord['proofs'][number] & { accused: string };

/** Returns one proof for each accused peer and epoch. Each is verified, so that no auditor can frame another. */
export async function proofsOf(cluster: ClusterView): Promise<Proof[]> {
  const { chain } = cluster;
  const asked = await cluster
    .askAll((source) => source.ask(FAULTS, {}), cluster.auditors)
    .catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
    });
  const proofs = new Map<string, Proof>();
  for (const { source, answer } of asked?.answers ?? []) {
    for (const { epoch, bytes } of answer.filter(({ epoch }) => epoch < chain.epochs)) {
      const proof = attempt(() => readFaultProof(chain.verifier(epoch), fromBase64(bytes)));
      // An honest auditor holds no bad proof, so the rest of this one's are not worth checking.
      if (proof instanceof Refusal) break;
      const accused = chain.at(epoch).member(proof.accused).name;
      const key = `${epoch} ${accused}`;
      const known = proofs.get(key) ?? { accused, epoch, slot: proof.slot, base64: bytes, heldBy: [] };
      // An honest auditor does not hold two proofs against one peer either.
      if (known.heldBy.includes(source.name)) break;
      proofs.set(key, { ...known, heldBy: [...known.heldBy, source.name] });
    }
  }
  return [...proofs.values()];
}
