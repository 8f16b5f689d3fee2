import {
  Cluster,
  type Folder,
  isServing,
  openFolder,
  originOf,
  Processes,
  readGatewaySettings,
  type Service,
  startAuditors,
  startGateway,
  statusOf,
  stopServices,
  supervise,
  syncSettings,
} from '@venire/admin';
import { lockDir } from '@venire/node';
import { InputError } from '@venire/protocol';
import type { ClusterOptions } from '../../conventions.ts';
import { plainPeer } from '../../launcher.ts';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { paint, print, printJson, warn } from '../../terminal.ts';
import { showMonitors } from './remember.ts';

export async function up({
  cluster: dir,
  json,
  detach,
  monitor,
}: ClusterOptions & { detach?: boolean; monitor?: string }): Promise<void> {
  const cluster = await openFolder(dir);
  await syncSettings(cluster, plainPeer, warn);
  if (cluster.services.length === 0) {
    throw new InputError(
      `There is no auditor or gateway in ${dir} to start. Run "venire up" on the machines that hold them.`,
    );
  }
  const processes = new Processes(plainPeer, detach);
  if (!detach) {
    // Holding the cluster's own folder is how `down` finds this process.
    onShutdown(lockDir(cluster.dir).release);
    onShutdown(() => processes.stop());
    treatSignalsAsSuccess();
  }
  // The gateway first: a missing key or a taken port then leaves nothing half started.
  await startGateway(cluster, processes);
  await startAuditors(cluster, processes);
  if (monitor !== undefined) showMonitors(cluster);
  if (json) printJson(statusOf(cluster));
  else {
    if (cluster.gateway) print(describeGateway(cluster.gateway));
    print(`${describeAuditors(cluster)}${detach ? '"venire down"' : 'Ctrl-C'} stops them.`);
  }
  if (!detach) await supervise(cluster, processes, interrupted, warn);
}

function describeGateway({ home }: Service): string {
  const settings = readGatewaySettings(home);
  const mode = settings.shadow ? paint('yellow', ' It is in shadow mode, and blocks nothing.') : '';
  return `The gateway is at ${originOf(settings)}. "venire env AGENT" gives an agent's address and key.${mode}`;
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
