/** Decides who is to blame. That needs only the list, so anyone who holds a proof comes to the same finding. */
import { z } from 'zod';
import { commitmentFlaw, shareFits } from './frost.ts';
import { auditorAt, type CeremonyList } from './list.ts';
import { type Accusation, COMMITMENT, COMPLAINT, type Complaint, proofSchema, SHARE } from './statements.ts';

export const findingSchema = z.strictObject({
  name: z.string(),
  /** The reason continues a sentence that starts with the name, as in "sent a bad share". */
  reason: z.string(),
  /** There is no proof of absence or refusal. */
  proof: proofSchema.optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** Gives undefined if the accusation is false. */
export function checkAccusation(list: CeremonyList, accusation: Accusation): Finding | undefined {
  const against = (auditor: number, reason: string): Finding => ({
    name: auditorAt(list, auditor).name,
    reason,
    proof: accusation,
  });
  if (accusation.kind === 'equivocation') {
    const { first, second } = accusation;
    const differ = first.signer === second.signer && first.digest !== second.digest;
    const holds = differ && [first, second].every((signed) => COMMITMENT.isGenuine(list, signed));
    return holds ? against(first.signer, 'signed two different commitments') : undefined;
  }
  const { signer, body } = accusation.commitment;
  if (!COMMITMENT.isGenuine(list, accusation.commitment)) return undefined;
  if (accusation.kind === 'bad-commitment') {
    const flaw = commitmentFlaw(list, signer, body);
    return flaw ? against(signer, `sent a bad commitment: ${flaw}`) : undefined;
  }
  const { recipient, value } = accusation.share.body;
  const victim = list.auditors[recipient];
  if (!victim || accusation.share.signer !== signer || !SHARE.isGenuine(list, accusation.share))
    return undefined;
  return shareFits(list, body, recipient, value)
    ? undefined
    : against(signer, `sent a bad share to ${victim.name}`);
}

/** A complaint always has a culprit: the accused if it is true, and otherwise the accuser. */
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
