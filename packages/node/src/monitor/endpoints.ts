/** The monitor's HTTP server. It changes nothing and shows no content, so it asks for no key. */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Address, writeAddress } from '@venire/config';
import { InputError, messageOf } from '@venire/protocol';
import type { Registry } from 'prom-client';

const MAX_CONNECTIONS = 64;
const REQUEST_MS = 5000;

export interface Endpoints {
  url: string;
  close(): void;
}

interface Subject {
  registry: Registry;
  unreadiness(): string | undefined;
}

type Answer = [status: number, text: string, headers?: Record<string, string>];

async function answer({ method, url = '' }: IncomingMessage, subject: Subject): Promise<Answer> {
  if (method !== 'GET' && method !== 'HEAD') return [405, 'only GET\n', { allow: 'GET, HEAD' }];
  switch (url.split('?')[0]) {
    case '/livez':
      return [200, 'live\n'];
    case '/readyz': {
      const reason = subject.unreadiness();
      return reason ? [503, `${reason}\n`] : [200, 'ready\n'];
    }
    case '/metrics':
      return [200, await subject.registry.metrics(), { 'content-type': subject.registry.contentType }];
    default:
      return [404, 'try /livez, /readyz or /metrics\n'];
  }
}

export async function serveEndpoints(address: Address, subject: Subject): Promise<Endpoints> {
  const limits = { requestTimeout: REQUEST_MS, connectionsCheckingInterval: REQUEST_MS };
  const server = createServer(limits, async (request, response) => {
    const [status, text, headers] = await answer(request, subject).catch(
      (error): Answer => [500, `${messageOf(error)}\n`],
    );
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }).end(text);
  });
  // Whoever reaches this port must not be able to use up the peer's file descriptors.
  server.maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    throw new InputError(
      `The monitor cannot listen on ${writeAddress(address)} (${messageOf(error)}). Free the port, or choose another as monitor in venire.yaml or with --monitor.`,
    );
  }
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${writeAddress({ ...address, port })}`,
    close: () => server.close().closeAllConnections(),
  };
}
