/** Starting, watching and stopping a cluster's auditors and gateway on this machine. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isLocked } from '@venire/peer/home/lock';
import { presenceAt } from '@venire/peer/home/presence';
import { type Member, UnavailableError } from '@venire/protocol';
import type { Cluster, Service } from './folder.ts';
import { GRACE_MS, type Processes } from './processes.ts';

const POLL_MS = 50;
const SUPERVISE_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

const isDown = (processes: Processes, { name, home }: Service): boolean =>
  !processes.get(name) && !isLocked(home);

const unresponsive = (name: string, pid: number): UnavailableError =>
  new UnavailableError(`${name} (process ${pid}) is not responding. "venire down" ends it.`);

/** Starts the auditors that are down, and returns once each has a link to every other. */
export async function startAuditors(cluster: Cluster, processes: Processes): Promise<void> {
  const failures = new Map<string, Error>();
  for (const { name } of cluster.auditors) {
    const home = cluster.homeOf({ name });
    if (isDown(processes, { name, home }))
      void processes.start(name, home).ended.then((error) => failures.set(name, error));
  }

  // The handshakes grow with the square of the pool, and share this machine's cores.
  const deadlineMs = Date.now() + 60_000 + 100 * cluster.auditors.length ** 2;
  for (;;) {
    const expected: Member[] = [];
    for (const auditor of cluster.auditors.filter(({ name }) => !failures.has(name))) {
      const presence = presenceAt(cluster.homeOf(auditor));
      if (!presence || presence.responsive || processes.get(auditor.name)) expected.push(auditor);
      else failures.set(auditor.name, unresponsive(auditor.name, presence.pid));
    }
    // One that cannot start is reported only after the rest are ready, since the pool can do without it.
    const late = expected.filter((auditor) => {
      const links = presenceAt(cluster.homeOf(auditor))?.links;
      return !links || expected.some((other) => other !== auditor && !links.includes(other.name));
    });
    if (late.length === 0) break;
    if (Date.now() > deadlineMs) {
      const names = late.map(({ name }) => name).join(', ');
      throw new UnavailableError(`These auditors did not link up: ${names}. See peer.log in their folders.`);
    }
    await sleep(POLL_MS);
  }
  for (const failure of failures.values()) throw failure;
}

/** Starts the gateway if there is one and it is down, and returns once it listens. */
export async function startGateway({ gateway }: Cluster, processes: Processes): Promise<void> {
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
    const presence = presenceAt(home);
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
  cluster: Cluster,
  processes: Processes,
  signal: AbortSignal,
  report: (news: string) => void,
): Promise<void> {
  const restarts = new Map<string, { atMs: number; backoffMs: number }>();
  while (!signal.aborted) {
    for (const { name, home } of cluster.services.filter((service) => isDown(processes, service))) {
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

/** Returns the names of the services that ran. */
export async function stopServices(cluster: Cluster): Promise<string[]> {
  const running = cluster.services.filter(({ home }) => isLocked(home));
  // The supervisor would start them again, and the gateway needs the auditors to finish its requests.
  await stopHolder(cluster.dir);
  if (cluster.gateway) await stopHolder(cluster.gateway.home);
  await Promise.all(cluster.services.map(({ home }) => stopHolder(home)));
  return running.map(({ name }) => name);
}

/** The id comes from a folder that is locked now, so it cannot be a stale one that names another program. */
async function stopHolder(dir: string): Promise<void> {
  const startedMs = Date.now();
  let signalled: { pid: number; signal: NodeJS.Signals } | undefined;
  while (isLocked(dir)) {
    const waitedMs = Date.now() - startedMs;
    if (waitedMs > 4 * GRACE_MS) throw new UnavailableError(`The process that holds ${dir} would not stop.`);
    const pid = presenceAt(dir)?.pid;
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
