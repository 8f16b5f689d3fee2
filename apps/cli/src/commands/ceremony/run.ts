import {
  bootstrapCluster,
  type Cluster,
  type JoinOptions,
  joinHost,
  readCards,
  whileFollowing,
} from '@venire/admin';
import type { ClusterOptions } from '../../conventions.ts';
import { finishBeforeShutdown, interrupted } from '../../shutdown.ts';
import { print, printable, printJson, table, warn } from '../../terminal.ts';

interface CeremonyFlags extends ClusterOptions {
  config?: string;
  via?: string;
  deadline: number;
}

function perform(flags: CeremonyFlags, work: (options: JoinOptions) => Promise<Cluster>): Promise<Cluster> {
  const { cluster: clusterDir, via, deadline } = flags;
  return whileFollowing(clusterDir, flags.config, (config) =>
    work({ clusterDir, config, via, deadlineMs: deadline * 1000, signal: interrupted, onNotice: warn }),
  );
}

export async function run(paths: string[], flags: CeremonyFlags): Promise<void> {
  // After Ctrl-C, the auditors are told before the process ends.
  const cluster = await finishBeforeShutdown(
    perform(flags, (options) => bootstrapCluster({ ...options, cards: readCards(paths) })),
  );
  show(cluster, flags, 'Every auditor has');
  const hasRemoteAgents = cluster.roster.members.some((one) => one.role === 'agent' && !cluster.isLocal(one));
  if (hasRemoteAgents && !flags.json) {
    const [via] = cluster.auditors.map((auditor) => cluster.addressOf(auditor));
    print(printable(`On each agent's host, run "venire ceremony join --via ${via}".`));
  }
}

export async function join(flags: CeremonyFlags): Promise<void> {
  show(await perform(flags, joinHost), flags, 'This host has');
}

function show(cluster: Cluster, { json }: CeremonyFlags, whoHas: string): void {
  const { id, spec, members, quorum } = cluster.roster;
  const peers = members.map((member) => ({
    name: member.name,
    role: member.role,
    address: cluster.addressOf(member) ?? null,
    local: cluster.isLocal(member),
  }));
  const gateway = cluster.gateway !== undefined;
  if (json) {
    printJson({ cluster: cluster.dir, roster: id, epoch: spec.epoch, peers, gateway });
    return;
  }
  const rows = peers.map((peer) => [peer.name, peer.role, peer.address ?? '-', peer.local ? 'here' : '']);
  print(table(['peer', 'role', 'address', 'keys'], rows));
  print(`\n${whoHas} the roster ${id} (epoch ${spec.epoch}, quorum ${quorum} of ${spec.auditors.length}).`);
  if (gateway) print('Start the gateway with "venire up".');
}
