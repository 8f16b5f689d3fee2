import { openCluster, Processes, restartServices, syncSettings } from '@venire/admin';
import type { ClusterOptions } from '../../conventions.ts';
import { plainPeer } from '../../launcher.ts';
import { print, printJson, warn } from '../../terminal.ts';

export async function restart(names: string[], { cluster: dir, json }: ClusterOptions): Promise<void> {
  const fresh = await syncSettings(await openCluster(dir), plainPeer, warn);
  const report = (name: string): void => {
    if (!json) print(`Restarted ${name}.`);
  };
  const processes = new Processes(plainPeer, true);
  const result = await restartServices(await openCluster(dir), processes, names, report, fresh);
  if (json) printJson(result);
  else if (result.down.length > 0)
    print(`Not running, and left so: ${result.down.join(', ')}. "venire up" starts them.`);
  else if (result.restarted.length === 0) print('No auditor or gateway runs from this folder.');
}
