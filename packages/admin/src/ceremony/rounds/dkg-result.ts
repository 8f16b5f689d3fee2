/** What a ceremony fixes in a roster. */
import { digest, fromHex, hex, quorum, type RosterSpec, rosterSpecFlaw } from '@venire/protocol';
import { z } from 'zod';
import type { CeremonyList } from './list.ts';
import type { SignedDigest } from './statements.ts';

export const dkgResultSchema = z.strictObject({
  poolKey: hex(96),
  shareKeys: z.array(hex(96)),
  seed: hex(32),
});
export type DkgResult = z.infer<typeof dkgResultSchema>;

/** Every auditor's randomness goes into the seed, and to endorse it is to agree on every commitment. */
export const seedOf = (list: CeremonyList, commitments: SignedDigest[]): string =>
  digest('ceremony-seed', fromHex(list.id), ...commitments.map((seal) => fromHex(seal.digest)));

export const auditorsOf = (
  { auditors }: Pick<CeremonyList, 'auditors'>,
  { shareKeys }: DkgResult,
): RosterSpec['auditors'] =>
  auditors.map(({ name, key }, index) => ({ name, key, shareKey: shareKeys[index] ?? '' }));

/** Why these terms are not the ones that the ceremony was held for. */
export function specMismatch(list: CeremonyList, outcome: DkgResult, terms: RosterSpec): string | undefined {
  const rows = (auditors: RosterSpec['auditors']): string =>
    auditors.map(({ name, key, shareKey }) => `${name} ${key} ${shareKey}`).join('\n');
  const agrees = {
    operator: terms.operator === list.operator,
    epoch: terms.epoch === list.epoch,
    predecessor: terms.predecessor === list.predecessor,
    'list of auditors': rows(terms.auditors) === rows(auditorsOf(list, outcome)),
    quorum: quorum({ auditors: terms.auditors.length, faults: terms.policy.faults }) === list.threshold,
    'pool key': terms.poolKey === outcome.poolKey,
    seed: terms.seed === outcome.seed,
  };
  const [other] = Object.entries(agrees).find(([, same]) => !same) ?? [];
  return other ? `the ${other} is not the ceremony's.` : rosterSpecFlaw(terms);
}
