import type { Monitor } from '@venire/node';
import type { MiddlewareHandler } from 'hono';
import { routePath } from 'hono/route';
import type { Call, Scope } from './call.ts';

/** What proxies record for a client that left before its answer. */
const CLIENT_LEFT = 499;

/** Reports each request once its response has ended, by its route's pattern and never by its path. */
export const measure =
  (monitor: Monitor): MiddlewareHandler<Scope> =>
  async (context, next) => {
    const { outgoing } = context.env;
    const startedMs = performance.now();
    outgoing.once('close', () => {
      const call: Call | undefined = context.get('call');
      const served = {
        agent: call?.agent ?? '',
        route: routePath(context, -1),
        status: outgoing.writableFinished ? outgoing.statusCode : CLIENT_LEFT,
        tookMs: performance.now() - startedMs,
      };
      const { method } = context.req;
      monitor.metrics?.onServed(served);
      monitor.spans?.onServed(served, method, call?.proposals ?? [], context.req.header('traceparent'));
    });
    await next();
  };
