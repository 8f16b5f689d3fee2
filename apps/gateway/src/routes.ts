/**
 * The gateway's routes, under /agents/NAME/v1. To add one, register it in `createRoutes` and name it in `SERVED`.
 * Its handler gets a `Call`, whose key and limits app.ts has checked. What it needs of the agent's peer or ledger is
 * an operation in packages/node/src/handover/operations.ts. A route must never release a model's output unaudited.
 */
import { Hono } from 'hono';
import { audit, findVerdict } from './audit.ts';
import { bodyOf, type Call, type Scope } from './call.ts';
import { chat } from './chat/index.ts';
import type { Dialect } from './dialect.ts';
import { type Denial, deny } from './errors.ts';
import { Exchange } from './exchange.ts';
import { holdPlain, holdStream } from './hold.ts';
import { modelRoute } from './models.ts';
import { responses } from './responses/index.ts';
import { createStore, Memory } from './responses/memory.ts';
import type { Upstream } from './upstream.ts';

export const SERVED = 'POST /chat/completions, /responses and /audit, and GET /models and /verdicts/ID';

export function createRoutes(
  upstream: Upstream | undefined,
  explain: (error: unknown, call: Call) => Denial,
): Hono<Scope> {
  const released = createStore();

  function requireUpstream(): Upstream {
    if (upstream) return upstream;
    throw deny('unknown_route', 'This gateway has no upstream, so it serves only /audit and /verdicts/ID.');
  }

  async function relay(call: Call, dialect: Dialect): Promise<Response> {
    const server = requireUpstream();
    const request = await bodyOf(call);
    const exchange = new Exchange(call, dialect, server, request);
    if (call.settings.shadow) return exchange.shadow();
    if (!request.fields.stream) return holdPlain(exchange.enforce());
    return holdStream(exchange.enforce(), dialect, (error) => explain(error, call));
  }

  async function listModels({ client, signal }: Call, model?: string): Promise<Response> {
    const listing = await requireUpstream().listModels(modelRoute(model), client, signal);
    return new Response(listing, { headers: { 'content-type': 'application/json' } });
  }

  return new Hono<Scope>()
    .post('/chat/completions', ({ var: { call } }) => relay(call, chat))
    .post('/responses', ({ var: { call } }) =>
      relay(call, responses(new Memory(released, call.agent, call.handles))),
    )
    .get('/models', ({ var: { call } }) => listModels(call))
    .get('/models/:model{.+}', ({ req, var: { call } }) => listModels(call, req.param('model')))
    .post('/audit', ({ var: { call } }) => audit(call))
    .get('/verdicts/:id{.+}', ({ req, var: { call } }) => findVerdict(call, req.param('id')));
}
