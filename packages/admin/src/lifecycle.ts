/** Starting, watching and stopping a cluster's auditors and gateway on this machine. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Heartbeat, isLocked, readHeartbeat } from '@venire/node';
import { InputError, UnavailableError } from '@venire/protocol';
import { Cluster, Folder, openFolder, type Service } from './folder.ts';
import { GRACE_MS, type Processes } from './processes.ts';

const POLL_MS = 50;
const SUPERVISE_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

const isDown = (processes: Processes, { name, home }: Service): boolean =>
  !processes.get(name) && !isLocked(home);

const unresponsive = (name: string, pid: number): UnavailableError =>
  new UnavailableError(`${name} (process ${pid}) is not responding. "venire down" ends it.`);

/** Starts the local auditors that are down, and returns once each has a link to every other, or stands by. */
export async function startAuditors(
  folder: Pick<Folder, 'auditorServices'>,
  processes: Processes,
): Promise<void> {
  const auditors = folder.auditorServices;
  const failures = new Map<string, Error>();
  for (const { name, home } of auditors.filter((auditor) => isDown(processes, auditor)))
    void processes.start(name, home).ended.then((error) => failures.set(name, error));

  // The handshakes grow with the square of the pool, and share this machine's cores.
  const deadlineMs = Date.now() + 60_000 + 100 * auditors.length ** 2;
  for (;;) {
    const expected = new Map<string, Heartbeat | undefined>();
    for (const { name, home } of auditors.filter((auditor) => !failures.has(auditor.name))) {
      const presence = readHeartbeat(home);
      if (presence && !presence.responsive && !processes.get(name))
        failures.set(name, unresponsive(name, presence.pid));
      else if (!presence?.standby) expected.set(name, presence);
    }
    // One that cannot start is reported only after the rest are ready, since the pool can do without it.
    const names = [...expected.keys()];
    const late = names.filter((name) => {
      const links = expected.get(name)?.links;
      return !links || names.some((other) => other !== name && !links.includes(other));
    });
    if (late.length === 0) break;
    if (Date.now() > deadlineMs) {
      const [failure] = failures.values();
      const hint = processes.keepsLogs ? 'See peer.log in their folders.' : 'The machine may be too busy.';
      throw new UnavailableError(
        `These auditors did not link up: ${late.join(', ')}. ${failure?.message ?? hint}`,
      );
    }
    await sleep(POLL_MS);
  }
  for (const failure of failures.values()) throw failure;
}

/** Starts the gateway if there is one and it is down, and returns once it listens. */
export async function startGateway(
  { gateway }: Pick<Folder, 'gateway'>,
  processes: Processes,
): Promise<void> {
  if (!gateway) return;
  const { name, home } = gateway;
  let failure: Error | undefined;
  if (isDown(processes, gateway)) {
    void processes.start(name, home).ended.then((error) => {
      failure = error;
    });
  }
  const deadlineMs = Date.now() + 60_000;
  for (;;) {
    const presence = readHeartbeat(home);
    if (presence?.responsive) return;
    if (presence) throw unresponsive(name, presence.pid);
    if (failure) throw failure;
    if (Date.now() > deadlineMs)
      throw new UnavailableError(`The gateway did not start. See peer.log in ${home}.`);
    await sleep(POLL_MS);
  }
}

/** Starts any service that goes down, until the signal. One that keeps failing is tried less and less often. */
export async function supervise(
  { dir }: Folder,
  processes: Processes,
  signal: AbortSignal,
  report: (news: string) => void,
): Promise<void> {
  const restarts = new Map<string, { atMs: number; backoffMs: number }>();
  const currentServices = followServices(dir, report);
  while (!signal.aborted) {
    const services = await currentServices();
    if (signal.aborted) return;
    for (const { name, home } of services.filter((service) => isDown(processes, service))) {
      const last = restarts.get(name);
      const sinceMs = Date.now() - (last?.atMs ?? 0);
      if (last && sinceMs < last.backoffMs) continue;
      const backoffMs = last && sinceMs < 2 * LONGEST_BACKOFF_MS ? 2 * last.backoffMs : SUPERVISE_MS;
      restarts.set(name, { atMs: Date.now(), backoffMs: Math.min(backoffMs, LONGEST_BACKOFF_MS) });
      report(`${name} is down. Starting it again.`);
      const { ended } = processes.start(name, home);
      void ended.then(({ message }) => signal.aborted || report(message));
    }
    await sleep(SUPERVISE_MS, undefined, { signal }).catch(() => {});
  }
}

/** The folder's services under its newest roster. If that cannot be read, the last ones stand. */
function followServices(dir: string, report: (news: string) => void): () => Promise<Service[]> {
  let folder = new Folder(dir);
  let stamp: string | undefined;
  return async () => {
    if (stamp === folder.stamp) return folder.services;
    stamp = folder.stamp;
    try {
      folder = await openFolder(dir);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      report(error.message);
    }
    return folder.services;
  };
}

/** Returns the names of the services that ran. A removed auditor that has not heard of it is stopped too. */
export async function stopServices(folder: Folder): Promise<string[]> {
  const rosters = folder instanceof Cluster ? folder.chain.rosters : [];
  const roleOf = (name: string): string | undefined =>
    rosters.map((roster) => roster.named(name)).findLast(Boolean)?.role;
  const removed = folder.peerDirs.filter(({ name }) => roleOf(name) === 'auditor');
  const services = [...new Map([...folder.services, ...removed].map((one) => [one.home, one])).values()];
  const running = services.filter(({ home }) => isLocked(home));
  // The supervisor would start them again, and the gateway needs the auditors to finish its requests.
  await stopHolder(folder.dir);
  if (folder.gateway) await stopHolder(folder.gateway.home);
  await Promise.all(services.map(({ home }) => stopHolder(home)));
  return running.map(({ name }) => name);
}

/** The id comes from a folder that is locked now, so it cannot be a stale one that names another program. */
export async function stopHolder(dir: string): Promise<void> {
  const startedMs = Date.now();
  let signalled: { pid: number; signal: NodeJS.Signals } | undefined;
  while (isLocked(dir)) {
    const waitedMs = Date.now() - startedMs;
    if (waitedMs > 4 * GRACE_MS) throw new UnavailableError(`The process that holds ${dir} would not stop.`);
    const pid = readHeartbeat(dir)?.pid;
    const signal = waitedMs > 2 * GRACE_MS ? 'SIGKILL' : 'SIGTERM';
    if (pid && (pid !== signalled?.pid || signal !== signalled.signal)) {
      signalled = { pid, signal };
      send(pid, signal);
      // A frozen process takes no signal until it runs again.
      send(pid, 'SIGCONT');
    }
    await sleep(POLL_MS);
  }
  // It releases its folder just before it exits.
  for (let polls = 0; signalled && polls < 20 && send(signalled.pid, 0); polls++) await sleep(POLL_MS);
}

/** Says whether the process was there. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
