/** What stands before every route in routes.ts: the agent's key, its limit, and the form of errors. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Monitor, whereFrom } from '@venire/node';
import { Hono } from 'hono';
import type { Call, Scope } from './call.ts';
import { type Denial, denialOf, deny } from './errors.ts';
import { Handles } from './handles.ts';
import { measure } from './measure.ts';
import { createRoutes, SERVED } from './routes.ts';
import type { Upstream } from './upstream.ts';

interface Parts extends Pick<Call, 'settings' | 'agents'> {
  monitor: Monitor;
  keys: Pick<Map<string, string>, 'get'>;
  upstream: Upstream | undefined;
  /** The key that encrypts the upstream's ids. */
  secret: Buffer;
}

const BASE = '/agents/:agent/v1';

const digest = (key: string): Buffer => createHash('sha256').update(key).digest();

export function createApp({ settings, agents, keys, upstream, secret, monitor }: Parts): Hono<Scope> {
  const { log } = monitor;
  const app = new Hono<Scope>();
  const underWay = new Map<string, number>();
  const count = (agent: string, change: number): unknown =>
    underWay.set(agent, (underWay.get(agent) ?? 0) + change);

  function explain(error: unknown, call?: Call): Denial {
    const denial = denialOf(error);
    // A message may quote the conversation, so the log gets only the status.
    if (denial && denial.status >= 500)
      call?.log.warn({ event: 'denied', status: denial.status }, `answered ${denial.status}`);
    if (!denial && !call?.signal.aborted)
      log.error({ event: 'failed', ...whereFrom(error) }, 'a request failed');
    return denial ?? deny('internal_error', 'The gateway failed, and released nothing. Its log says why.');
  }

  app.use(measure(monitor));
  app.use(`${BASE}/*`, async (context, next) => {
    const { username, password } = new URL(context.req.url);
    // A `Request` cannot be made of such an address, so its body could not be read.
    if (username || password)
      throw deny('invalid_request', 'The address may not hold a user name or a password.');
    const agent = context.req.param('agent');
    const key = keys.get(agent);
    const shown = /^bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    if (!key || !shown || !timingSafeEqual(digest(key), digest(shown))) {
      throw deny(
        'invalid_api_key',
        'That is not this agent\'s key. "venire env AGENT" prints its address and key.',
      );
    }
    if ((underWay.get(agent) ?? 0) >= settings.concurrency) {
      const message = `${agent} has ${settings.concurrency} requests under way, which is gateway.concurrency.`;
      throw deny('too_many_requests', message, { 'retry-after': '1' });
    }
    const leaving = new AbortController();
    count(agent, 1);
    const { incoming, outgoing } = context.env;
    // A response that waits behind another on its connection is never closed, but its socket is.
    const emitters = [outgoing, incoming.socket];
    let ended = false;
    const end = (): void => {
      for (const emitter of emitters) emitter.off('close', end);
      if (ended) return;
      ended = true;
      count(agent, -1);
      if (!outgoing.writableFinished) leaving.abort();
    };
    for (const emitter of emitters) emitter.once('close', end);
    context.set('call', {
      agent,
      client: context.req.raw,
      signal: leaving.signal,
      settings,
      agents,
      handles: new Handles(secret, agent),
      log: log.child({ peer: agent }),
      proposals: [],
    });
    await next();
  });

  app.route(BASE, createRoutes(upstream, explain));

  // Any other route could carry an output that we do not know how to audit.
  app.notFound(
    () => deny('unknown_route', `Under /agents/NAME/v1, the gateway serves only ${SERVED}.`).response,
  );
  app.onError((error, context) => explain(error, context.get('call')).response);
  return app;
}
