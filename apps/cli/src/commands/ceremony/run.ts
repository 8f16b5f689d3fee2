import { existsSync } from 'node:fs';
import {
  bootstrapCluster,
  type Cluster,
  isUntracked,
  type JoinOptions,
  joinHost,
  readCards,
  track,
  writeInitialSettings,
} from '@venire/admin';
import { DEFAULT_AGENT, GATEWAY } from '@venire/config';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { print, printable, printJson, table, warn } from '../../terminal.ts';
import { type ConfigOptions, fileOf } from './options.ts';

interface WaitOptions extends ConfigOptions {
  deadline: number;
}

const common = (options: WaitOptions): JoinOptions => ({
  clusterDir: options.cluster,
  config: fileOf(options),
  deadlineMs: options.deadline * 1000,
  signal: interrupted,
  onNews: warn,
});

/** The folder follows the file from then on. */
async function following(
  options: WaitOptions,
  work: (given: JoinOptions) => Promise<Cluster>,
): Promise<Cluster> {
  const given = common(options);
  const follows = !isUntracked(options.cluster);
  // First, since work that is cut short may leave a peer or a roster, and the folder would pass for an old one.
  if (follows && existsSync(options.cluster)) track(options.cluster, given.config);
  const cluster = await work(given);
  if (follows) await writeInitialSettings(options.cluster, given.config, [GATEWAY, DEFAULT_AGENT]);
  return cluster;
}

export async function run(paths: string[], options: WaitOptions): Promise<void> {
  const founding = following(options, (given) => bootstrapCluster({ ...given, cards: readCards(paths) }));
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
  show(
    await following(options, (given) => joinHost({ ...given, via: options.via })),
    options,
    'This host has',
  );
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
