import { type Presence, presenceAt } from '@venire/peer/home/presence';
import { forcedVotes } from '@venire/peer/ledger/reports';
import type { Member } from '@venire/protocol';
import type { Cluster } from './folder.ts';

export interface PeerStatus {
  name: string;
  role: Member['role'] | 'gateway';
  pid: number | null;
  up: boolean;
  links: string[];
  /** What it has refused since it started, by code. */
  dropped: Record<string, number>;
  /** Pool votes that this peer set off, and how many of them accepted the output all the same. */
  forced: number;
  lost: number;
  provedFaulty: boolean;
}

export interface Status {
  /** A quorum of auditors is up. */
  ready: boolean;
  epoch: number;
  peers: PeerStatus[];
}

function statusFrom(name: string, role: PeerStatus['role'], presence: Presence | undefined): PeerStatus {
  const { pid = null, responsive: up = false, links = [], dropped = {} } = presence ?? {};
  return { name, role, pid, up, links, dropped, forced: 0, lost: 0, provedFaulty: false };
}

export function statusOf(cluster: Cluster): Status {
  const { roster, gateway } = cluster;
  const presences = roster.members.map((member) => presenceAt(cluster.homeOf(member)));
  const ledgers = cluster.auditorLedgers();
  const witness = ledgers.find(({ auditor }) => presences[auditor.index]?.responsive) ?? ledgers[0];
  const forced = witness && forcedVotes(witness.ledger);
  const faulty = new Set(ledgers.flatMap(({ ledger }) => [...ledger.faults().keys()]));
  for (const { ledger } of ledgers) ledger.close();

  const peers = roster.members.map(
    ({ index, name, role }): PeerStatus => ({
      ...statusFrom(name, role, presences[index]),
      ...forced?.get(index),
      provedFaulty: faulty.has(index),
    }),
  );
  if (gateway) peers.push(statusFrom(gateway.name, 'gateway', presenceAt(gateway.home)));
  const ready = peers.filter(({ role, up }) => role === 'auditor' && up).length >= roster.quorum;
  return { ready, epoch: roster.terms.epoch, peers };
}
