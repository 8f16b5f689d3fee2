import { openCluster, type PeerStatus, statusOf } from '@venire/cluster';
import { EXIT } from '../../conventions.ts';
import { paint, print, printJson, table } from '../../terminal.ts';
import type { ClusterOptions } from './options.ts';

function rowOf({
  name,
  role,
  pid,
  up,
  links,
  dropped,
  forced,
  lost,
  provedFaulty,
}: PeerStatus): (string | number)[] {
  const idle = role === 'agent' ? 'not joined' : 'down';
  const state = `${up ? 'up' : pid ? 'not responding' : idle}${provedFaulty ? ', proved faulty' : ''}`;
  const drops = Object.entries(dropped).map(([code, count]) => `${count} ${code}`);
  return [
    name,
    role,
    state,
    pid ?? '',
    up && role !== 'gateway' ? links.length : '',
    forced ? `${forced} (${lost})` : '',
    drops.join(', '),
  ];
}

export async function status({ cluster: dir, json }: ClusterOptions): Promise<void> {
  const cluster = await openCluster(dir);
  const current = statusOf(cluster);
  if (!current.ready) process.exitCode = EXIT.unreachable;
  if (json) {
    printJson(current);
    return;
  }
  const up = current.peers.filter((peer) => peer.role === 'auditor' && peer.up).length;
  const count = `${up} of ${cluster.auditors.length} auditors are up, and ${cluster.roster.quorum} are needed`;
  print(
    table(
      ['peer', 'role', 'state', 'pid', 'links', 'votes forced (lost)', 'dropped'],
      current.peers.map(rowOf),
    ),
  );
  print();
  if (current.ready) print(`${paint('green', 'Ready')} in epoch ${current.epoch}: ${count}.`);
  else print(`${paint('red', 'No quorum')}: ${count}. Start them with "venire up".`);
}
