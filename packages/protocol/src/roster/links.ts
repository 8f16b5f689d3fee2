import type { MemberIndex, Roster } from './roster.ts';

/** Auditors talk to everyone. Agents talk along an edge, and to whoever hosts a tool. */
export function needsLink(roster: Roster, a: MemberIndex, b: MemberIndex): boolean {
  if (a === b) return false;
  if (roster.isAuditor(a) || roster.isAuditor(b)) return true;
  return (
    roster.hasEdge(a, b) || roster.hasEdge(b, a) || [a, b].some((one) => roster.agent(one).hosts.length > 0)
  );
}

/** Of two peers, the one later on the roster dials. */
export const needsListener = (roster: Roster, member: MemberIndex): boolean =>
  roster.members.some(({ index }) => index > member && needsLink(roster, member, index));
