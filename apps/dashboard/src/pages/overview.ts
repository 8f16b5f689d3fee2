import type { Cluster } from '@venire/admin';
import { commonest, readHeartbeat } from '@venire/node';
import type { Source } from '../cluster/source.ts';
import type { Watch } from '../cluster/watch.ts';
import type { Overview, Standing } from '../views.ts';
import { proofsOf } from './proofs.ts';

function standingsAt(source: Source): Map<string, Standing>[] {
  try {
    const standings = source.standings() ?? {};
    return Object.keys(standings).length > 0 ? [new Map(Object.entries(standings))] : [];
  } catch {
    // A damaged ledger has no say, and the lists report it.
    return [];
  }
}

/** Every remote auditor's, which came with its status, and one local auditor's, since working them out takes a while. */
function reportedStandings(auditors: Source[]): Map<string, Standing>[] {
  const reports = auditors.filter(({ local }) => !local).flatMap(standingsAt);
  const isDown = ({ health }: Source): number => Number(health.state !== 'up');
  for (const source of auditors.filter(({ local }) => local).sort((a, b) => isDown(a) - isDown(b))) {
    const [own] = standingsAt(source);
    if (own) return [own, ...reports];
  }
  return reports;
}

function gatewayIn({ gateway }: Cluster): Overview['gateway'] {
  if (!gateway) return null;
  return readHeartbeat(gateway.home)?.responsive ? 'up' : 'down';
}

export async function overviewOf(watch: Watch): Promise<Overview> {
  const proofs = await proofsOf(watch);
  const { terms, quorum } = watch.chain.current;
  const faulty = new Set(proofs.filter(({ epoch }) => epoch === terms.epoch).map(({ accused }) => accused));
  for (const source of watch.auditors) source.provedFaulty = faulty.has(source.name);
  const reports = reportedStandings(watch.auditors);
  const auditors = watch.auditors.map(({ name, local, health }) => ({
    ...health,
    ...{ name, local, provedFaulty: faulty.has(name) },
    links: terms.auditors.filter((other) => health.links.includes(other.name)).length,
  }));
  return {
    ...{ epoch: terms.epoch, quorum, auditors, edges: terms.edges },
    up: auditors.filter(({ state }) => state === 'up' || state === 'paused').length,
    gateway: gatewayIn(watch.book.cluster),
    agents: terms.agents.map(({ name, tier, demands }) => ({
      ...{ name, tier, demands, provedFaulty: faulty.has(name) },
      standing: commonest(reports.flatMap((report) => report.get(name) ?? [])) ?? null,
    })),
    ledgers: watch.sources.filter(({ readable }) => readable).map(({ name }) => name),
  };
}
