/** Who is to blame. It needs only the list, so anyone who holds a proof comes to the same finding. */
import { z } from 'zod';
import { commitmentFlaw, shareFits } from './frost.ts';
import { auditorAt, type CeremonyList } from './list.ts';
import { type Accusation, COMMITMENT, COMPLAINT, type Complaint, proofSchema, SHARE } from './statements.ts';

export const findingSchema = z.strictObject({
  name: z.string(),
  /** It goes on from the name, as in "sent a bad share". */
  reason: z.string(),
  /** Absence and refusal have none. */
  proof: proofSchema.optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** Gives nothing if the charge does not hold. */
export function checkAccusation(list: CeremonyList, charge: Accusation): Finding | undefined {
  const against = (auditor: number, reason: string): Finding => ({
    name: auditorAt(list, auditor).name,
    reason,
    proof: charge,
  });
  if (charge.kind === 'equivocation') {
    const { first, second } = charge;
    const differ = first.signer === second.signer && first.digest !== second.digest;
    const holds = differ && [first, second].every((seal) => COMMITMENT.isGenuine(list, seal));
    return holds ? against(first.signer, 'signed two different commitments') : undefined;
  }
  const { signer, body } = charge.commitment;
  if (!COMMITMENT.isGenuine(list, charge.commitment)) return undefined;
  if (charge.kind === 'bad-commitment') {
    const flaw = commitmentFlaw(list, signer, body);
    return flaw ? against(signer, `sent a bad commitment: ${flaw}`) : undefined;
  }
  const { recipient, value } = charge.share.body;
  const victim = list.auditors[recipient];
  if (!victim || charge.share.signer !== signer || !SHARE.isGenuine(list, charge.share)) return undefined;
  return shareFits(list, body, recipient, value)
    ? undefined
    : against(signer, `sent a bad share to ${victim.name}`);
}

/** A complaint that `accuser` made always names someone: the accused, or else itself. */
export function resolveComplaint(list: CeremonyList, accuser: number, complaint: Complaint): Finding {
  const { name } = auditorAt(list, accuser);
  if (complaint.signer !== accuser || !COMPLAINT.isGenuine(list, complaint))
    return { name, reason: 'made a complaint that it had not signed' };
  return (
    checkAccusation(list, complaint.body) ?? {
      name,
      reason: `made a false complaint (${complaint.body.kind})`,
      proof: { kind: 'false-complaint', complaint },
    }
  );
}
