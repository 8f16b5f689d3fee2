import type { MemberIndex } from '../roster/roster.ts';
import type { ProposalId } from '../wire/statement.ts';
import type { Ledger } from './ledger.ts';

/** What an agent must hold to see that a revocation taints its own proposals: the revoked one, and those in between. */
export function taintPaths(ledger: Ledger, revoked: ProposalId, agent: MemberIndex): ProposalId[] {
  const reachedFrom = new Map<ProposalId, ProposalId | undefined>([[revoked, undefined]]);
  const needed = new Set<ProposalId>();
  // A map's iterator also visits what is added on the way.
  for (const [proposal, parent] of reachedFrom) {
    for (const child of ledger.children(proposal))
      if (!reachedFrom.has(child)) reachedFrom.set(child, proposal);
    if (!ledger.proposal(proposal)?.parties.includes(agent)) continue;
    for (let above = parent; above && !needed.has(above); above = reachedFrom.get(above)) needed.add(above);
  }
  return [...needed];
}
