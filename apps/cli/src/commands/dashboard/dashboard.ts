import { once } from 'node:events';
import { isPortFree } from '@venire/admin';
import { startDashboard } from '@venire/dashboard';
import type { ClusterOptions } from '../../conventions.ts';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { print, printJson } from '../../terminal.ts';

const USUAL_PORT = 8788;

export async function dashboard({
  cluster,
  listen,
  json,
}: ClusterOptions & { listen?: string }): Promise<void> {
  const { url, stop } = await startDashboard({
    cluster,
    listen: listen ?? String((await isPortFree(USUAL_PORT)) ? USUAL_PORT : 0),
    token: process.env.VENIRE_DASHBOARD_TOKEN || undefined,
  });
  treatSignalsAsSuccess();
  onShutdown(stop);
  if (json) printJson({ url });
  else print(`The dashboard is at ${url}\nPress Ctrl-C to stop it.`);
  await once(interrupted, 'abort');
}
