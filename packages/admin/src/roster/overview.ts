/** What `venire roster show` says: the roster in force, with the standings that the auditors report now. */
import { membershipBundleOf, openDialer, type RemoteStatus } from '@venire/node';
import type { AgentSpec, Policy, RosterSpec } from '@venire/protocol';
import { identityOf } from '../calls.ts';
import { type Cluster, openCluster } from '../folder.ts';
import { storeBundle } from '../membership-bundle.ts';
import { differences } from './difference.ts';
import { type Draft, draftOf } from './draft.ts';
import { queryAuditors, serving } from './query-auditors.ts';
import { lockRoster } from './staging.ts';
import { standingsOf } from './standings.ts';

export interface RosterOverview {
  epoch: number;
  roster: string;
  operator: string;
  quorum: number;
  /** A quorum answered, so the standings are of this moment and not of the epoch's start. */
  live: boolean;
  auditors: { name: string; key: string; address: string | null }[];
  agents: (AgentSpec & { address: string | null })[];
  edges: RosterSpec['edges'];
  viewers: string[];
  policy: Policy;
  history: { epoch: number; roster: string; newPoolKey: boolean; changes: string[] }[];
}

export async function overviewOf(dir: string): Promise<RosterOverview> {
  const { cluster, reports } = await refreshed(await openCluster(dir));
  const { roster, chain, directory } = cluster;
  const { epoch, operator, edges, policy } = roster.terms;
  const standings = standingsOf(roster, reports);
  const addressOf = (peer: { name: string }): string | null => cluster.addressOf(peer) ?? null;
  // Only the newest directory is kept, so history says nothing of addresses and viewers.
  const signed = (at: number): Draft => draftOf(chain.at(at).terms, {}, []);
  return {
    ...{ epoch, roster: roster.id, operator, quorum: roster.quorum, live: reports.length >= roster.quorum },
    auditors: roster.terms.auditors.map(({ name, key }) => ({ name, key, address: addressOf({ name }) })),
    agents: roster.terms.agents.map((agent) => ({
      ...agent,
      standing: standings.get(agent.name) ?? agent.standing,
      address: addressOf(agent),
    })),
    ...{ edges, viewers: directory?.viewers ?? [], policy },
    history: chain.rosters.map(({ id, terms }, at) => ({
      ...{ epoch: at, roster: id, newPoolKey: terms.poolKey !== chain.rosters[at - 1]?.terms.poolKey },
      changes: at === 0 ? [] : differences(signed(at - 1), signed(at)),
    })),
  };
}

async function refreshed(opened: Cluster): Promise<{ cluster: Cluster; reports: RemoteStatus[] }> {
  const identity = identityOf(opened);
  if (!identity) return { cluster: opened, reports: [] };
  const dialer = await openDialer(identity);
  try {
    const { cluster, answers } = await queryAuditors(opened, dialer);
    if (cluster !== opened) await keep(cluster);
    return { cluster, reports: serving(cluster, answers) };
  } finally {
    await dialer.close();
  }
}

/** A change that is under way, or has just ended, knows better. */
async function keep(fetched: Cluster): Promise<void> {
  const unlock = lockRoster(fetched);
  try {
    const edition = unlock && membershipBundleOf(fetched);
    if (edition && fetched.chain.includes((await openCluster(fetched.dir)).chain))
      storeBundle(fetched.dir, edition);
  } finally {
    unlock?.();
  }
}
