/** What an agent has earned in one epoch follows it into the next, on the word of f + 1 auditors. */
import type { RemoteStatus } from '@venire/node';
import type { AgentSpec, Roster } from '@venire/protocol';

type Standing = AgentSpec['standing'];
type Report = Pick<RemoteStatus, 'standings' | 'faulty'>;

const WORST_FIRST: Standing[] = ['suspended', 'probation', 'good'];

/** By name. Liars can neither smear an agent nor clear it: with less than a quorum to hear, no standing improves. */
export function standingsOf(roster: Roster, reports: Report[]): Map<string, Standing> {
  const standingOf = ({ name, standing: signed }: AgentSpec): Standing => {
    const ranks = reports
      .map(({ standings, faulty }) =>
        faulty.includes(name) ? 0 : WORST_FIRST.indexOf(standings[name] ?? signed),
      )
      .filter((rank) => rank >= 0)
      .sort();
    const reported = ranks[roster.oneHonest - 1];
    if (reported === undefined) return signed;
    const rank = ranks.length < roster.quorum ? Math.min(reported, WORST_FIRST.indexOf(signed)) : reported;
    return WORST_FIRST[rank] ?? signed;
  };
  return new Map(roster.terms.agents.map((agent) => [agent.name, standingOf(agent)]));
}
