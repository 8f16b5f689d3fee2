/** A rolling restart of the services on this machine. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readSettings, suggestion } from '@venire/config';
import { configuredJudges, isLocked, readHeartbeat, tryLock } from '@venire/node';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import type { Cluster, Folder, Service } from '../folder.ts';
import { isGatewayHome, readGatewayKeys, readGatewaySettings, upstreamKeyOf } from '../gateway-dir.ts';
import { stopHolder } from '../lifecycle.ts';
import type { Processes } from '../processes.ts';

const POLL_MS = 50;
/** Longer than a supervising `up` waits before it starts a service again. */
const RETURN_MS = 60_000;

export interface Restart {
  restarted: string[];
  /** Services that were not running, and were left so. */
  down: string[];
}

/** All services if `names` is empty. The first that fails ends it, so that one bad release takes down only one. */
export async function restartServices(
  cluster: Cluster,
  processes: Processes,
  names: string[],
  onRestarted: (name: string) => void,
  /** Services that have only just been restarted. */
  fresh: string[] = [],
): Promise<Restart> {
  const chosen = choose(cluster, names).filter(({ name }) => !fresh.includes(name));
  const running = chosen.filter(({ home }) => isLocked(home));
  const unlock = lockOutOthers(cluster);
  try {
    const supervised = isLocked(cluster.dir);
    if (!supervised) for (const service of running) await checkCanStart(service);
    for (const service of running) {
      const links = auditorLinks(cluster, service);
      refuseIfNeeded(cluster, service, links);
      await replace(cluster, service, links, supervised ? undefined : processes);
      onRestarted(service.name);
    }
  } finally {
    unlock();
  }
  return {
    restarted: [...fresh, ...running.map(({ name }) => name)],
    down: chosen.filter((service) => !running.includes(service)).map(({ name }) => name),
  };
}

/** For new settings, which `write` stores. A pool that can spare no auditor has no other way to take them than a short outage. */
export async function restartService(
  cluster: Cluster,
  service: Service,
  processes: Processes,
  write: () => void,
): Promise<void> {
  const links = auditorLinks(cluster, service);
  if (links.length + 1 < cluster.auditors.length) refuseIfNeeded(cluster, service, links);
  write();
  await replace(cluster, service, links, isLocked(cluster.dir) ? undefined : processes);
}

function choose({ services, dir }: Cluster, names: string[]): Service[] {
  const known = services.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return services.filter(({ name }) => names.length === 0 || names.includes(name));
  throw new InputError(`${dir} has no auditor or gateway "${unknown}".${suggestion(unknown, known)}`);
}

/** Two at once could each find the other's auditor still up. */
export function lockOutOthers(cluster: Folder): () => void {
  const dir = join(cluster.dir, 'restart');
  mkdirSync(dir, { recursive: true });
  const unlock = tryLock(dir);
  if (!unlock)
    throw new UnavailableError(
      `Another "venire restart" or "venire apply" is at work on ${cluster.dir}. Wait for it.`,
    );
  return unlock;
}

/** The new process gets our environment, which may lack an API key that the old one was given. */
async function checkCanStart({ name, home }: Service): Promise<void> {
  try {
    if (isGatewayHome(home)) upstreamKeyOf(readGatewaySettings(home), readGatewayKeys(home), process.env);
    else await configuredJudges({ dir: home, settings: readSettings(home) });
  } catch (error) {
    throw new InputError(`Nothing was restarted, since ${name} could not start again. ${messageOf(error)}`);
  }
}

/** The other auditors that answer this service, wherever they run. A frozen one's report is stale, and counts for nothing. */
function auditorLinks({ roster }: Cluster, { home }: Service): string[] {
  const presence = readHeartbeat(home);
  return presence?.responsive ? presence.links.filter((name) => roster.named(name)?.role === 'auditor') : [];
}

function refuseIfNeeded({ roster }: Cluster, { name, home }: Service, links: string[]): void {
  // One that is cut off from the others adds nothing to their quorum.
  const cutOff = links.length === 0 && roster.quorum > 1;
  if (isGatewayHome(home) || readHeartbeat(home)?.standby || cutOff || links.length >= roster.quorum) return;
  throw new UnavailableError(
    `${name} was not restarted: without it ${links.length} auditors would be left, and ${roster.quorum} are needed. Start those that are down first, or accept an outage with "venire down" and "venire up".`,
  );
}

/** With no `processes`, a supervising `up` starts the new one. */
async function replace(
  cluster: Cluster,
  service: Service,
  links: string[],
  processes?: Processes,
): Promise<void> {
  const { name, home } = service;
  const { services } = cluster;
  await stopHolder(home);
  let failure: Error | undefined;
  void processes?.start(name, home).ended.then((error) => {
    failure = error;
  });
  const deadlineMs = Date.now() + RETURN_MS;
  for (;;) {
    const back = auditorLinks(cluster, service);
    // The next one is judged by its own report, so that must show the link too.
    const unaware = services.filter((other) => !auditorLinks(cluster, other).includes(name));
    const missing = links.filter(
      (other) => !back.includes(other) || unaware.some((one) => one.name === other),
    );
    const up = readHeartbeat(home)?.responsive;
    if (up && missing.length === 0) return;
    if (failure || Date.now() > deadlineMs) {
      const what = up ? `has no link to ${missing.join(', ')} yet` : 'did not come back';
      const why = failure?.message ?? `See peer.log in ${home}.`;
      throw new UnavailableError(`${name} ${what}, so the restart ends here. ${why}`);
    }
    await sleep(POLL_MS);
  }
}
