/** An agent's standing carries over into the next epoch, as f + 1 auditors report it. */
import type { RemoteStatus } from '@venire/node';
import type { AgentSpec, Roster } from '@venire/protocol';

type Standing = AgentSpec['standing'];
type StandingReport = Pick<RemoteStatus, 'standings' | 'faulty'>;

const WORST_FIRST: Standing[] = ['suspended', 'probation', 'good'];

/**
 * Gives each agent the worst standing that f + 1 auditors report, so f liars cannot worsen it. They cannot improve it
 * either, because no standing improves unless a quorum has reported.
 */
export function standingsOf(roster: Roster, reports: StandingReport[]): Map<string, Standing> {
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
  return new Map(roster.spec.agents.map((agent) => [agent.name, standingOf(agent)]));
}
