/** Keeping the peers' folders on this machine in step with the roster. */
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { type Config, LOOPBACK, type NodeSettings, readSettings, settingsPath } from '@venire/config';
import { replaceJsonFile } from '@venire/files';
import { adopt, isCandidate, isLocked, ledgerPath, tryLock } from '@venire/node';
import { InputError, type MembershipBundle, messageOf, needsListener, Roster } from '@venire/protocol';
import { type Cluster, unlessDamaged } from '../folder.ts';
import { listenerOf, readGatewaySettings } from '../gateway-dir.ts';
import { choosePorts } from '../ports.ts';
import { type Draft, draftOf } from './draft.ts';
import { memberAt, stagingOf } from './staging.ts';

/** Settings to write just before the roster is signed, by folder. A running peer reads them as it turns. */
export type Amendments = Map<string, Partial<NodeSettings>>;

const ON_LOOPBACK = `/ip4/${LOOPBACK}/tcp/`;

export const isOnOneMachine = (cluster: Cluster): boolean =>
  cluster.auditors.every((auditor) => cluster.addressOf(auditor)?.startsWith(ON_LOOPBACK)) &&
  cluster.auditors.filter((auditor) => cluster.isLocal(auditor)).length >= cluster.roster.quorum;

/** On one machine the peers' own addresses are the truth. Elsewhere they may be one host's private way to a peer. */
export function presentDraft(cluster: Cluster): Draft {
  const { roster, directory } = cluster;
  const listed = directory && !isOnOneMachine(cluster) && new Map(Object.entries(directory.addresses));
  const addresses = roster.members.flatMap((member) => {
    const address = listed ? listed.get(member.name) : cluster.addressOf(member);
    return address ? [[member.name, address] as const] : [];
  });
  const draft = draftOf(roster.terms, Object.fromEntries(addresses), directory?.viewers ?? []);
  return { ...draft, forbid: directory?.forbid };
}

/** A stopped peer's port looks free, so those that the cluster has given out are passed over. */
export async function freeAddress({ gateway }: Cluster, { addresses }: Draft): Promise<string> {
  const taken = Object.values(addresses);
  if (gateway) taken.push(ON_LOOPBACK + listenerOf(readGatewaySettings(gateway.home)).port);
  for (;;) {
    const address = ON_LOOPBACK + (await choosePorts(1));
    if (!taken.includes(address)) return address;
  }
}

/** Of two agents the later dials, so a new agent or edge can leave an earlier one in need of a listener. */
export async function withListeners(cluster: Cluster, draft: Draft, amendments: Amendments): Promise<Draft> {
  const { terms, suite } = cluster.roster;
  const auditors = draft.auditors.map((auditor) => ({ ...auditor, shareKey: terms.poolKey }));
  const roster = new Roster({ ...terms, auditors, agents: draft.agents, edges: draft.edges }, suite);
  const next = { ...draft, addresses: { ...draft.addresses } };
  for (const { name, index } of roster.members) {
    if (Object.hasOwn(draft.addresses, name) || !needsListener(roster, index)) continue;
    const home = [stagingOf(cluster), cluster].map((folder) => folder.homeOf({ name })).find(existsSync);
    if (!home || !isOnOneMachine(cluster)) {
      throw new InputError(
        `${name} has no address, but other agents must dial it, along an edge or for a tool. Make its card again with --address, and give that to "venire roster add".`,
      );
    }
    const listen = readSettings(home).listen ?? (await freeAddress(cluster, next));
    next.addresses[name] = listen;
    amendments.set(home, { listen });
  }
  return next;
}

/** An agent's criteria and tools are the judges' to know, and not the roster's. Returns the agents whose have changed. */
export function brief(cluster: Cluster, agents: Config['agents'], amendments: Amendments): string[] {
  const changed = new Set<string>();
  for (const { home } of [...cluster.auditorServices, ...stagingOf(cluster).candidates]) {
    const judging = amendments.get(home)?.judging ?? unlessDamaged(() => readSettings(home))?.judging;
    if (!judging) continue;
    const briefs = { ...judging.agents };
    for (const { name, criteria, allowedTools } of agents) {
      const held = Object.hasOwn(briefs, name) ? briefs[name] : undefined;
      if (!isDeepStrictEqual([held?.criteria, held?.allowedTools], [criteria, allowedTools]))
        changed.add(name);
      briefs[name] = { criteria, allowedTools };
    }
    amendments.set(home, { judging: { ...judging, agents: briefs } });
  }
  return [...changed];
}

export function amend(amendments: Amendments): void {
  for (const [home, changes] of amendments)
    replaceJsonFile(settingsPath(home), { ...readSettings(home), ...changes });
}

/** A running peer is told over the network. One that cannot be updated now catches up when it next runs. */
export async function updateStopped(
  cluster: Cluster,
  edition: MembershipBundle,
  onNews: (news: string) => void,
): Promise<void> {
  for (const { name, home } of cluster.peerDirs) {
    const isCurrent = !isCandidate(home) && existsSync(ledgerPath(home, edition.roster.epoch));
    if (isCurrent || (isCandidate(home) && !memberAt(cluster, home)) || isLocked(home)) continue;
    const unlock = tryLock(home);
    try {
      if (unlock) await adopt(home, edition);
    } catch (error) {
      onNews(`${name} was left in its epoch. ${messageOf(error)}`);
    } finally {
      unlock?.();
    }
  }
}
