/** The routes, and what stands before them: the key and the limits. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Monitor, whereFrom } from '@venire/node';
import { Hono } from 'hono';
import { audit, findVerdict } from './audit.ts';
import { bodyOf, type Call, type Scope } from './call.ts';
import { chat } from './chat/index.ts';
import type { Dialect } from './dialect.ts';
import { type Denial, denialOf, deny } from './errors.ts';
import { Exchange } from './exchange.ts';
import { Handles } from './handles.ts';
import { holdPlain, holdStream } from './hold.ts';
import { measure } from './measure.ts';
import { modelRoute } from './models.ts';
import { responses } from './responses/index.ts';
import { createStore, Memory } from './responses/memory.ts';
import type { Upstream } from './upstream.ts';

interface Parts extends Pick<Call, 'settings' | 'seats'> {
  monitor: Monitor;
  keys: Pick<Map<string, string>, 'get'>;
  upstream: Upstream | undefined;
  /** The key of the handles. */
  secret: Buffer;
}

const BASE = '/agents/:agent/v1';
const ROUTES = 'POST /chat/completions, /responses and /audit, and GET /models and /verdicts/ID';

const digest = (key: string): Buffer => createHash('sha256').update(key).digest();

export function createApp({ settings, seats, keys, upstream, secret, monitor }: Parts): Hono<Scope> {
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

  function upstreamOrDenial(): Upstream {
    if (upstream) return upstream;
    throw deny('unknown_route', 'This gateway has no upstream, so it serves only /audit and /verdicts/ID.');
  }

  app.use(measure(monitor));
  app.use(`${BASE}/*`, async (context, next) => {
    const { username, password } = new URL(context.req.url);
    // A `Request` cannot be made of such an address, so its body could not be read.
    if (username || password)
      throw deny('invalid_request', 'The address may not hold a user name or a password.');
    const agent = context.req.param('agent');
    const [key, shown] = [
      keys.get(agent),
      /^bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1],
    ];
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
      seats,
      handles: new Handles(secret, agent),
      log: log.child({ peer: agent }),
      proposals: [],
    });
    await next();
  });

  async function relay(call: Call, dialect: Dialect): Promise<Response> {
    const server = upstreamOrDenial();
    const request = await bodyOf(call);
    const exchange = new Exchange(call, dialect, server, request);
    if (settings.shadow) return exchange.shadow();
    if (!request.fields.stream) return holdPlain(exchange.enforce());
    return holdStream(exchange.enforce(), dialect, (error) => explain(error, call));
  }

  const released = createStore();
  app.post(`${BASE}/chat/completions`, ({ var: { call } }) => relay(call, chat));
  app.post(`${BASE}/responses`, ({ var: { call } }) =>
    relay(call, responses(new Memory(released, call.agent, call.handles))),
  );
  app.on('GET', [`${BASE}/models`, `${BASE}/models/:model{.+}`], async ({ req, var: { call } }) => {
    const listing = await upstreamOrDenial().listModels(
      modelRoute(req.param('model')),
      call.client,
      call.signal,
    );
    return new Response(listing, { headers: { 'content-type': 'application/json' } });
  });
  app.post(`${BASE}/audit`, ({ var: { call } }) => audit(call));
  app.get(`${BASE}/verdicts/:id{.+}`, ({ req, var: { call } }) => findVerdict(call, req.param('id')));

  // Any other route could carry an output that we do not know how to audit.
  app.notFound(
    () => deny('unknown_route', `Under /agents/NAME/v1, the gateway serves only ${ROUTES}.`).response,
  );
  app.onError((error, context) => explain(error, context.get('call')).response);
  return app;
}
