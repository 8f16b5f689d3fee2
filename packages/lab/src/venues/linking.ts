import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentPeer } from '@venire/peer';
import { needsLink } from '@venire/peer/network/links';
import { UnavailableError } from '@venire/protocol';

const POLL_MS = 50;
/** It only ends a hang. */
const PATIENCE_MS = 180_000;

function isLinked({ roster, host }: AgentPeer): boolean {
  const partners = roster.members.filter(({ index }) => needsLink(roster, host.home.self.index, index));
  return host.network.linked.length >= partners.length;
}

/** Real peers take a while to find each other, which must neither fail the first query nor count as its latency. */
export async function untilLinked(peers: AgentPeer[]): Promise<void> {
  for (let waitedMs = 0; !peers.every(isLinked); waitedMs += POLL_MS) {
    if (waitedMs > PATIENCE_MS) throw new UnavailableError("The cluster's peers did not link up.");
    await sleep(POLL_MS);
  }
}
