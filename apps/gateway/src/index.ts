/**
 * An OpenAI-compatible server that releases a model's output only once the cluster has committed it.
 * If a reply cannot be read or audited, the client gets an error and none of the reply.
 *
 * routes.ts lists the routes, and is where a new one goes. exchange.ts follows one model call from request to verdict.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import {
  followGatewayKeys,
  listenerOf,
  openCluster,
  originOf,
  readGatewayKeys,
  readGatewaySettings,
  upstreamKeyOf,
} from '@venire/admin';
import { drainMsOf, lockDir, type Monitor } from '@venire/node';
import { InputError, messageOf } from '@venire/protocol';
import pWaitFor from 'p-wait-for';
import { Agents } from './agents.ts';
import { createApp } from './app.ts';
import { secretIn } from './handles.ts';
import { Upstream } from './upstream.ts';

export interface Gateway {
  address: string;
  stop(): Promise<void>;
  stopped: Promise<void>;
}

export async function startGateway(home: string, monitor: Monitor): Promise<Gateway> {
  const [settings, keys] = [readGatewaySettings(home), followGatewayKeys(home)];
  const cluster = await openCluster(resolve(home, '..'));
  const drainMs = drainMsOf(home);
  const upstream =
    settings.upstream &&
    new Upstream(settings.upstream, upstreamKeyOf(settings, readGatewayKeys(home), process.env));
  const agents = new Agents((name) => cluster.homeOf({ name }), monitor);
  const app = createApp({ monitor, settings, keys, upstream, agents, secret: secretIn(home) });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  // This is longer than clients keep a connection, or one could send a request just as we close it.
  server.keepAliveTimeout = 120_000;
  let unanswered = 0;
  server.prependListener('request', (_, response) => {
    // Otherwise a busy client could keep a stopping gateway at work on one connection.
    if (!server.listening) response.setHeader('connection', 'close');
    unanswered++;
    response.once('close', () => unanswered--);
  });
  try {
    await once(server.listen(listenerOf(settings)), 'listening');
  } catch (error) {
    const advice = 'Free the port, or change gateway.listen in venire.yaml.';
    throw new InputError(`The gateway cannot listen on ${settings.listen} (${messageOf(error)}). ${advice}`);
  }
  // It locks only after listening, since `up` takes a holder of the folder for a gateway that is ready.
  const lock = lockDir(home);
  const ending = Promise.withResolvers<void>();
  monitor.check = () =>
    agents.unreadiness(cluster.peerDirs.map(({ name }) => name).filter((name) => keys.get(name)));
  // The first check starts an agent, so the first probe need not find it starting.
  if (monitor.metrics) monitor.check();

  async function stop(): Promise<void> {
    server.close();
    await pWaitFor(() => agents.pending + unanswered === 0, { timeout: drainMs }).catch(() => {});
    await agents.close();
    server.closeAllConnections();
    lock.release();
    ending.resolve();
  }
  return { address: originOf(settings), stop, stopped: ending.promise };
}
