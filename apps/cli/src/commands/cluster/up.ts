import {
  Cluster,
  type Folder,
  isServing,
  openFolder,
  Processes,
  startAuditors,
  startGateway,
  statusOf,
  stopServices,
  supervise,
} from '@venire/cluster';
import { occupy } from '@venire/peer/home/presence';
import { InputError } from '@venire/protocol/errors';
import { plainPeer } from '../../launcher.ts';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { print, printJson, warn } from '../../terminal.ts';
import { describeGateway, warnOfDrift } from './gateway-news.ts';
import type { ClusterOptions } from './options.ts';

export async function up({
  cluster: dir,
  json,
  detach,
}: ClusterOptions & { detach?: boolean }): Promise<void> {
  const cluster = await openFolder(dir);
  if (cluster.services.length === 0) {
    throw new InputError(
      `There is no auditor or gateway in ${dir} to start. Run "venire up" on the machines that hold them.`,
    );
  }
  const processes = new Processes(plainPeer, detach);
  if (!detach) {
    // Holding the cluster's own folder is how `down` finds this process.
    onShutdown(occupy(cluster.dir).release);
    onShutdown(() => processes.stop());
    treatSignalsAsSuccess();
  }
  // The gateway first: a missing key or a taken port then leaves nothing half started.
  await startGateway(cluster, processes);
  await startAuditors(cluster, processes);
  warnOfDrift(cluster, dir);
  if (json) printJson(statusOf(cluster));
  else {
    if (cluster.gateway) print(describeGateway(cluster.gateway));
    print(`${describeAuditors(cluster)}${detach ? '"venire down"' : 'Ctrl-C'} stops them.`);
  }
  if (!detach) await supervise(cluster, processes, interrupted, warn);
}

function describeAuditors(folder: Folder): string {
  const local = statusOf(folder).peers.filter((peer) => peer.role === 'auditor' && peer.local);
  if (folder instanceof Cluster && local.filter(isServing).length === folder.auditors.length)
    return `All ${folder.auditors.length} auditors are ready. `;
  const news = { candidate: "waits for the operator's ceremony", silent: 'waits for "venire roster renew"' };
  return local
    .map(
      ({ name, waiting }) =>
        `${name} ${waiting === 'candidate' || waiting === 'silent' ? news[waiting] : 'is running'}. `,
    )
    .join('');
}

export async function down({ cluster: dir, json }: ClusterOptions): Promise<void> {
  const stopped = await stopServices(await openFolder(dir));
  if (json) printJson({ stopped });
  else print(stopped.length > 0 ? `Stopped ${stopped.join(', ')}.` : 'No auditor was running.');
}
