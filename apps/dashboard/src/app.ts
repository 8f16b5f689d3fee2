import { hash, InputError, messageOf, UnavailableError } from '@venire/protocol';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import type { z } from 'zod';
import type { Assets } from './assets.ts';
import { auditOf } from './audit/audit.ts';
import { Bodies } from './audit/bodies.ts';
import type { Watch } from './cluster/watch.ts';
import { ActivityPage, activityQuery } from './pages/activity.ts';
import { AuditorPage } from './pages/auditor.ts';
import { listingOf, listingQuery } from './pages/listing.ts';
import { overviewOf } from './pages/overview.ts';

const [SELF, NONE] = [["'self'"], ["'none'"]];

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, frameAncestors: NONE, requireTrustedTypesFor: ["'script'"] },
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF, formAction: SELF },
  },
  // These two are for whoever puts TLS in front. Without it, browsers ignore them or complain.
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
});

function queryOf<T>({ req }: Context, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(req.query());
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`In the address, "${issue?.path.join('.')}" is wrong: ${issue?.message}.`);
}

/** Every route is a GET. */
export function createApp(watch: Watch, assets: Assets, door: MiddlewareHandler): Hono {
  const [activity, auditors, bodies] = [new ActivityPage(watch), new AuditorPage(watch), new Bodies(watch)];
  const asset = (context: Context): Response | Promise<Response> => {
    const found = assets.get(context.req.path);
    return found ? context.body(found.text, 200, { 'content-type': found.type }) : context.notFound();
  };

  return new Hono()
    .use(HEADERS, (context, next) => {
      context.header('cache-control', 'no-store');
      return next();
    })
    .get('/livez', (context) => context.text('ok\n'))
    .on('GET', ['/icon.svg', '/sign-in.css'], asset)
    .use(door)
    .get('/api/overview', async (context) => context.json(await overviewOf(watch)))
    .get('/api/activity', async (context) =>
      context.json(await activity.read(queryOf(context, activityQuery))),
    )
    .get('/api/audits', async (context) =>
      context.json(await listingOf(watch, queryOf(context, listingQuery))),
    )
    .get('/api/audits/:id', async (context) => {
      const id = hash.safeParse(context.req.param('id')).data;
      const audit = id && (await auditOf(watch, bodies, id));
      return audit
        ? context.json(audit)
        : context.json({ error: 'No peer that answered holds that audit' }, 404);
    })
    .get('/api/auditors/:name', async (context) => {
      const record = await auditors.read(context.req.param('name'));
      return record
        ? context.json(record)
        : context.json({ error: 'No roster has an auditor of that name' }, 404);
    })
    .get('*', asset)
    .notFound((context) => context.json({ error: 'There is no such page.' }, 404))
    .onError((error, context) => {
      const status = error instanceof InputError ? 400 : error instanceof UnavailableError ? 503 : 500;
      return context.json({ error: messageOf(error) }, status);
    });
}
