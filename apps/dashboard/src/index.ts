/**
 * Serves a live, read-only web page about a cluster. It reads ledgers from the cluster's folder, or from remote peers
 * with a viewer's key. Signed data is verified before it is shown, and the rest is attributed to the peer that gave it.
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { addressOf, writeAddress } from '@venire/config';
import { InputError, messageOf } from '@venire/protocol';
import { requireToken } from './access.ts';
import { createApp } from './app.ts';
import { readAssets } from './assets.ts';
import { ClusterView } from './cluster/cluster-view.ts';

const TOKEN = /^[\x21-\x7e]{16,512}$/;
const LOOPBACK_OF: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface DashboardOptions {
  /** The cluster's folder. */
  cluster: string;
  /** HOST:PORT, or a port alone for loopback. Port 0 picks a free one. */
  listen: string;
  /** A random token is generated if none is given. */
  token?: string;
}

export interface Dashboard {
  /** The URL includes the token if that was generated. */
  url: string;
  stop(): Promise<void>;
}

export async function startDashboard(options: DashboardOptions): Promise<Dashboard> {
  const { cluster, listen, token: given } = options;
  const address = addressOf(listen);
  if (!address)
    throw new InputError(`Cannot listen on "${listen}". Give an address and a port, such as 127.0.0.1:8788.`);
  if (given !== undefined && !TOKEN.test(given)) {
    throw new InputError(
      'VENIRE_DASHBOARD_TOKEN must have 16 to 512 ASCII characters and no space. "openssl rand -hex 24" makes one.',
    );
  }
  const token = given ?? randomBytes(24).toString('base64url');
  const assets = readAssets();
  const view = await ClusterView.open(cluster);
  const server = createServer();
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    await view.close();
    throw new InputError(
      `The dashboard cannot listen on ${listen} (${messageOf(error)}). Choose another with --listen.`,
    );
  }
  const { port } = server.address() as AddressInfo;
  const app = createApp(view, assets, requireToken(token, port));
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  const origin = writeAddress({ host: LOOPBACK_OF[address.host] ?? address.host, port });
  return {
    url: `http://${origin}/${token === given ? '' : `?token=${token}`}`,
    async stop() {
      server.close().closeAllConnections();
      await view.close();
    },
  };
}
