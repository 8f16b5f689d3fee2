import { setTimeout as sleep } from 'node:timers/promises';
import { type Member, needsLink, UnavailableError } from '@venire/protocol';
import type { Node } from './node.ts';

const POLL_MS = 50;
/** It only ends a hang. */
const PATIENCE_MS = 180_000;

function isLinked({ home: { roster, self }, linked }: Node, runs: (member: Member) => boolean): boolean {
  const partners = roster.members.filter(
    (member) => runs(member) && needsLink(roster, self.index, member.index),
  );
  return linked.length >= partners.length;
}

/** Real peers take a while to find each other, which must neither fail the first query nor count as its latency. */
export async function untilLinked(
  hosts: Node[],
  runs: (member: Member) => boolean = () => true,
): Promise<void> {
  for (let waitedMs = 0; !hosts.every((host) => isLinked(host, runs)); waitedMs += POLL_MS) {
    if (waitedMs > PATIENCE_MS) throw new UnavailableError("The cluster's peers did not link up.");
    await sleep(POLL_MS);
  }
}
