/** An OpenAI-compatible server that releases a model's output only once the cluster has committed it. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { openCluster } from '@venire/cluster/folder';
import {
  listenerOf,
  originOf,
  readGatewayKeys,
  readGatewaySettings,
  settingsPath,
  upstreamKeyOf,
} from '@venire/cluster/gateway/home';
import { occupy } from '@venire/peer/home/presence';
import { InputError, messageOf } from '@venire/protocol/errors';
import { createApp } from './app.ts';
import { Seats } from './seats.ts';
import { Upstream } from './upstream.ts';

/** Within the time that a supervisor gives before it kills. */
const DRAIN_MS = 3000;

export interface Gateway {
  address: string;
  stop(): Promise<void>;
  stopped: Promise<void>;
}

export async function startGateway(home: string, log: (news: string) => void): Promise<Gateway> {
  const [settings, keys] = [readGatewaySettings(home), readGatewayKeys(home)];
  const upstream =
    settings.upstream && new Upstream(settings.upstream, upstreamKeyOf(settings, keys, process.env));
  const seats = new Seats(await openCluster(resolve(home, '..')), log);
  const app = createApp({ log, settings, keys, upstream, seats });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  // Longer than clients keep a connection, or one could send a request just as we close it.
  server.keepAliveTimeout = 120_000;
  try {
    await once(server.listen(listenerOf(settings)), 'listening');
  } catch (error) {
    const advice = `Free the port, or change "listen" in ${settingsPath(home)}.`;
    throw new InputError(`The gateway cannot listen on ${settings.listen} (${messageOf(error)}). ${advice}`);
  }
  // Only now, since `up` takes a holder of the folder for a gateway that is ready.
  const tenancy = occupy(home);
  const ending = Promise.withResolvers<void>();

  async function stop(): Promise<void> {
    server.close();
    for (let waitedMs = 0; seats.busy && waitedMs < DRAIN_MS; waitedMs += 20) await sleep(20);
    await seats.close();
    server.closeAllConnections();
    tenancy.release();
    ending.resolve();
  }
  return { address: originOf(settings), stop, stopped: ending.promise };
}
