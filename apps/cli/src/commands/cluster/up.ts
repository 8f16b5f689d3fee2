import {
  openCluster,
  Processes,
  startAuditors,
  startGateway,
  statusOf,
  stopServices,
  supervise,
} from '@venire/cluster';
import { occupy } from '@venire/peer/home/presence';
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
  const cluster = await openCluster(dir);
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
    print(
      `All ${cluster.auditors.length} auditors are ready. ${detach ? '"venire down"' : 'Ctrl-C'} stops them.`,
    );
  }
  if (!detach) await supervise(cluster, processes, interrupted, warn);
}

export async function down({ cluster: dir, json }: ClusterOptions): Promise<void> {
  const stopped = await stopServices(await openCluster(dir));
  if (json) printJson({ stopped });
  else print(stopped.length > 0 ? `Stopped ${stopped.join(', ')}.` : 'No auditor was running.');
}
