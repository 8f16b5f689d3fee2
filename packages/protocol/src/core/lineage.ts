import { holds, NOTHING_HELD } from '../certificate.ts';
import type { MemberIndex, Roster } from '../roster/roster.ts';
import type { ProposalId } from '../wire/statement.ts';
import type { Ledger, Listing } from './ledger.ts';

type Item = { proposal: ProposalId; path: 'sentry' | 'pool' };
type Source = { roster: Roster; ledger: Ledger };

/** What a reader is shown of a page of certificates, up to `limit` items, and the last position that they cover. */
export function listFor(
  source: Source,
  reader: MemberIndex,
  page: Listing[],
  limit: number,
): { items: Item[]; next?: number } {
  const items: Item[] = [];
  let next: number | undefined;
  for (const stored of page) {
    const more = itemsFor(source, reader, stored).slice(0, limit);
    if (items.length + more.length > limit) break;
    items.push(...more);
    next = stored.position;
  }
  return { items, next };
}

/** What a reader is shown for one certificate. An auditor sees all; an agent, what it is party to and what taints that. */
function itemsFor({ roster, ledger }: Source, reader: MemberIndex, { proposal, path }: Listing): Item[] {
  if (path === 'direct') return [];
  if (roster.isAuditor(reader)) return [{ proposal, path }];
  const row = ledger.proposal(proposal);
  const upstream = (row?.state === 'revoked' ? taintPaths(ledger, proposal, reader) : []).flatMap((id) => {
    const held = ledger.proposal(id) ?? NOTHING_HELD;
    return (['sentry', 'pool'] as const)
      .filter((one) => holds(held, one))
      .map((one) => ({ proposal: id, path: one }));
  });
  return row?.parties.includes(reader) ? [{ proposal, path }, ...upstream] : upstream;
}

/** What an agent must hold to see that a revocation taints its own proposals: the revoked one, and those in between. */
function taintPaths(ledger: Ledger, revoked: ProposalId, agent: MemberIndex): ProposalId[] {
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
