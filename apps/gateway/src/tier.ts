/** How hard an output is audited. The gateway delivers to no peer, so the roster's demands must be applied here. */
import { highestTier, type Output, type Roster, type Tier } from '@venire/protocol';

/** Some clients run `transfer` for a call of `bank.transfer`. */
const mayRun = (called: string, tool: string): boolean => called === tool || called.endsWith(`.${tool}`);

/** A sentry commit can be revoked after the tool has acted, so only the tool's exact name lowers it. */
function tierOfCall(called: string, listed: Record<string, Tier>): Tier {
  if (!Object.hasOwn(listed, called)) return 'pool';
  return highestTier(Object.entries(listed).flatMap(([tool, tier]) => (mayRun(called, tool) ? [tier] : [])));
}

/**
 * The recipients are the agent, which is handed the reply; every agent along its edges, since we cannot see
 * which it passes the reply to; and the hosts of the tools that the reply calls.
 */
export function tierFor(
  { agents, edges }: Pick<Roster['spec'], 'agents' | 'edges'>,
  producer: string,
  { calls }: Output,
  listed: Record<string, Tier>,
): Tier {
  const called = [...new Set(calls.map(({ tool }) => tool))];
  const next = new Set(edges.flatMap(([from, to]) => (from === producer ? [to] : [])));
  const recipients = agents.filter(
    ({ name, hosts }) =>
      name === producer || next.has(name) || hosts.some((tool) => called.some((one) => mayRun(one, tool))),
  );
  return highestTier([
    ...recipients.map(({ demands }) => demands),
    ...called.map((tool) => tierOfCall(tool, listed)),
  ]);
}
