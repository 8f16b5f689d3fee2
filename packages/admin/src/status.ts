import {
  forcedVotes,
  type Heartbeat,
  openDialer,
  type RemoteStatus,
  type Revocations,
  readHeartbeat,
  revocationsIn,
} from '@venire/node';
import type { Member } from '@venire/protocol';
import { askStatus, identityOf } from './calls.ts';
import { Cluster, type Folder } from './folder.ts';

export interface PeerStatus {
  name: string;
  role: Member['role'] | 'gateway';
  /** Its folder is on this machine. Only then has it a `pid`. */
  local: boolean;
  pid: number | null;
  up: boolean;
  /** Why a peer that is up does not count towards the quorum: it has no roster, is silenced, or is in another epoch. */
  waiting: 'candidate' | 'silent' | 'other-epoch' | null;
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
  /** Null before the first roster. */
  epoch: number | null;
  peers: PeerStatus[];
}

export const isServing = ({ role, up, waiting }: PeerStatus): boolean => role === 'auditor' && up && !waiting;

function statusFrom(name: string, role: PeerStatus['role'], presence: Heartbeat | undefined): PeerStatus {
  const { pid = null, responsive: up = false, links = [], dropped = {}, standby } = presence ?? {};
  const waiting = standby ? 'silent' : null;
  return {
    name,
    role,
    local: true,
    pid,
    up,
    waiting,
    links,
    dropped,
    forced: 0,
    lost: 0,
    provedFaulty: false,
  };
}

/** It dials nobody. A peer elsewhere is up if it is among the `answers`, or if a peer that we hear from has a link to it. */
export function statusOf(folder: Folder, answers = new Map<string, RemoteStatus>()): Status {
  const members = folder instanceof Cluster ? membersOf(folder, answers) : [];
  const candidates = folder.candidates.map(
    ({ name, home }): PeerStatus => ({
      ...statusFrom(name, 'auditor', readHeartbeat(home)),
      waiting: 'candidate',
    }),
  );
  const waiting = (name: string): PeerStatus | undefined => candidates.find((one) => one.name === name);
  const peers = [
    ...members.map((member) => (member.local && waiting(member.name)) || member),
    ...candidates.filter(({ name }) => !members.some((member) => member.local && member.name === name)),
  ];
  const { gateway } = folder;
  if (gateway) peers.push(statusFrom(gateway.name, 'gateway', readHeartbeat(gateway.home)));
  if (!(folder instanceof Cluster)) return { ready: false, epoch: null, peers };
  const { quorum, terms } = folder.roster;
  return { ready: peers.filter(isServing).length >= quorum, epoch: terms.epoch, peers };
}

/** Those of this epoch. An answer carries no proof, so f + 1 auditors elsewhere must have at least as many. */
function revocationsOf(folder: Folder, answers: Map<string, RemoteStatus>): Revocations {
  const none = { count: 0, latest: [] };
  if (!(folder instanceof Cluster)) return none;
  const local = folder.auditorLedgers().map(({ ledger }) => {
    const revocations = revocationsIn(ledger);
    ledger.close();
    return revocations;
  });
  const byCount = (a: Revocations, b: Revocations): number => b.count - a.count;
  const { id, oneHonest } = folder.roster;
  const remote = [...answers.values()].flatMap(({ roster, revoked }) => (roster === id && revoked) || []);
  const isReported = (proposal: string): boolean =>
    remote.filter(({ latest }) => latest.includes(proposal)).length >= oneHonest;
  const { count, latest } = remote.sort(byCount)[oneHonest - 1] ?? none;
  return [...local, { count, latest: latest.filter(isReported) }].sort(byCount)[0] ?? none;
}

/** Like `statusOf`, with the revocations, and the auditors on other machines are asked, if this folder has a key that they answer. */
export async function queryStatus(folder: Folder): Promise<Status & { revoked: Revocations }> {
  const answers = await askRemoteAuditors(folder);
  return { ...statusOf(folder, answers), revoked: revocationsOf(folder, answers) };
}

async function askRemoteAuditors(folder: Folder): Promise<Map<string, RemoteStatus>> {
  if (!(folder instanceof Cluster)) return new Map();
  const remote = folder.auditors.filter((auditor) => !folder.isLocal(auditor));
  const identity = remote.length > 0 && identityOf(folder);
  if (!identity) return new Map();
  const dialer = await openDialer(identity);
  try {
    return await askStatus(folder, dialer, remote);
  } finally {
    await dialer.close();
  }
}

function membersOf(cluster: Cluster, answers: Map<string, RemoteStatus>): PeerStatus[] {
  const { roster } = cluster;
  const locals = new Map(cluster.locals.map((member) => [member, readHeartbeat(cluster.homeOf(member))]));
  const ledgers = cluster.auditorLedgers();
  const witness = ledgers.find(({ auditor }) => locals.get(auditor)?.responsive) ?? ledgers[0];
  const forced = witness && forcedVotes(witness.ledger);
  const proved = new Set(ledgers.flatMap(({ ledger }) => [...ledger.faults().keys()]));
  for (const { ledger } of ledgers) ledger.close();

  const current = [...answers.values()].filter((answer) => answer.roster === roster.id);
  // A status carries no proof, so it takes f + 1 of them to be believed.
  const isReported = (pick: (answer: RemoteStatus) => string[], name: string): boolean =>
    current.filter((answer) => pick(answer).includes(name)).length >= roster.oneHonest;
  const isLinked = (name: string): boolean =>
    [...locals.values()].some((presence) => presence?.responsive && presence.links.includes(name)) ||
    isReported(({ links }) => links, name);

  function elsewhere({ name, role }: Member): PeerStatus {
    const unheard = { ...statusFrom(name, role, undefined), local: false, up: isLinked(name) };
    const answer = answers.get(name);
    if (!answer) return unheard;
    const astray = answer.roster === roster.id ? null : 'other-epoch';
    const waiting = answer.phase === 'running' ? astray : answer.phase;
    return { ...unheard, up: true, waiting, links: answer.links, dropped: answer.dropped };
  }

  return roster.members.map((member) => ({
    ...(locals.has(member) ? statusFrom(member.name, member.role, locals.get(member)) : elsewhere(member)),
    ...forced?.get(member.index),
    provedFaulty: proved.has(member.index) || isReported(({ faulty }) => faulty, member.name),
  }));
}
