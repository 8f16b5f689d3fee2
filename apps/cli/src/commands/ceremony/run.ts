import type { Cluster } from '@venire/cluster';
import { readCards } from '@venire/cluster/ceremony/card';
import { configFile } from '@venire/cluster/ceremony/charter';
import { foundCluster } from '@venire/cluster/ceremony/found';
import { type JoinOptions, joinHost } from '@venire/cluster/ceremony/join';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { print, printable, printJson, table, warn } from '../../terminal.ts';
import { type ConfigOptions, configPath } from './options.ts';

interface WaitOptions extends ConfigOptions {
  deadline: number;
}

const common = (options: WaitOptions): JoinOptions => ({
  clusterDir: options.cluster,
  config: configFile(configPath(options)),
  deadlineMs: options.deadline * 1000,
  signal: interrupted,
  onNews: warn,
});

export async function run(paths: string[], options: WaitOptions): Promise<void> {
  const founding = foundCluster({ ...common(options), cards: readCards(paths) });
  // After Ctrl-C, the auditors are told before the process ends.
  onShutdown(async () => void (await Promise.allSettled([founding])));
  const cluster = await founding;
  show(cluster, options, 'Every auditor has');
  const elsewhere = cluster.roster.members.some(
    (member) => member.role === 'agent' && !cluster.isLocal(member),
  );
  if (elsewhere && !options.json) {
    const [via] = cluster.auditors.map((auditor) => cluster.addressOf(auditor));
    print(printable(`On each agent's host, run "venire ceremony join --via ${via}".`));
  }
}

export async function join(options: WaitOptions & { via?: string }): Promise<void> {
  show(await joinHost({ ...common(options), via: options.via }), options, 'This host has');
}

function show(cluster: Cluster, { json }: WaitOptions, holder: string): void {
  const { id, terms, members, quorum } = cluster.roster;
  const peers = members.map((member) => ({
    name: member.name,
    role: member.role,
    address: cluster.addressOf(member) ?? null,
    local: cluster.isLocal(member),
  }));
  if (json) {
    printJson({
      cluster: cluster.dir,
      roster: id,
      epoch: terms.epoch,
      peers,
      gateway: cluster.gateway !== undefined,
    });
    return;
  }
  const rows = peers.map(({ name, role, address, local }) => [
    name,
    role,
    address ?? '-',
    local ? 'here' : '',
  ]);
  print(table(['peer', 'role', 'address', 'keys'], rows));
  print(`\n${holder} the roster ${id} (epoch ${terms.epoch}, quorum ${quorum} of ${terms.auditors.length}).`);
  if (cluster.gateway) print('Start the gateway with "venire up".');
}
