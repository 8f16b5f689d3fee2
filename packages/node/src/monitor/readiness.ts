import type { Node } from '../node.ts';

/** Why this peer could not see an audit through, or nothing if it could. A link counts only while its heartbeats come. */
export function unreadiness(host: Node): string | undefined {
  if (!host.running) return 'stopped';
  if (host.hasQuorum) return undefined;
  const { auditors, quorum } = host.home.roster;
  return `no quorum: ${host.reachable} of ${auditors.length} auditors answer, and ${quorum} are needed`;
}
