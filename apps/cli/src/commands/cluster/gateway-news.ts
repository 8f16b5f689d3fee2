/** What `up` says of the gateway. */
import { isDeepStrictEqual } from 'node:util';
import { Cluster, DEFAULT_CONFIG_FILE, type Folder, loadConfig } from '@venire/cluster';
import type { Service } from '@venire/cluster/folder';
import { type GatewayConfig, picksPort } from '@venire/cluster/gateway/config';
import { listenerOf, originOf, readGatewaySettings, settingsPath } from '@venire/cluster/gateway/home';
import { DEFAULT_CLUSTER } from '../../conventions.ts';
import { paint, warn } from '../../terminal.ts';

export function describeGateway({ home }: Service): string {
  const settings = readGatewaySettings(home);
  const mode = settings.shadow ? paint('yellow', ' It is in shadow mode, and blocks nothing.') : '';
  return `The gateway is at ${originOf(settings)}. "venire env AGENT" gives an agent's address and key.${mode}`;
}

/** Only `init` reads venire.yaml. Someone who ends shadow mode there must not think that it has ended. */
export function warnOfDrift(folder: Folder, dir: string): void {
  const { gateway } = folder;
  const wanted = dir === DEFAULT_CLUSTER ? configuredGateway() : undefined;
  if (!wanted) return;
  const unread = `that part of ${DEFAULT_CONFIG_FILE} is read only when the cluster is made`;
  if (!gateway) {
    // Across machines, the gateway may well be on another.
    if (!(folder instanceof Cluster) || folder.locals.length < folder.roster.members.length) return;
    warn(`This cluster has no gateway, since ${unread}. Make a new cluster to have one.`);
    return;
  }
  const running = readGatewaySettings(gateway.home);
  const comparable = (config: GatewayConfig): Record<string, unknown> => {
    const { host, port } = listenerOf(config);
    return { upstream: undefined, ...config, listen: [host, picksPort(wanted) || port] };
  };
  const changed = Object.entries(comparable(wanted))
    .filter(([key, value]) => !isDeepStrictEqual(value, comparable(running)[key]))
    .map(([key]) => `gateway.${key}`);
  if (changed.length > 0) {
    warn(
      `${changed.join(', ')} did not take effect: ${unread}. Edit ${settingsPath(gateway.home)} and restart.`,
    );
  }
}

function configuredGateway(): GatewayConfig | undefined {
  try {
    return loadConfig(DEFAULT_CONFIG_FILE).gateway;
  } catch {
    // The cluster does not depend on the file being there, or being valid.
    return undefined;
  }
}
