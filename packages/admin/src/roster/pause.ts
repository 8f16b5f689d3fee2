/** Ends an epoch cleanly: the auditors stop admitting proposals, and finish those that are open. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dialer, PAUSE, type RemoteStatus, STATUS, type Target } from '@venire/node';
import type { Roster } from '@venire/protocol';
import { CALL_MS } from '../calls.ts';
import { sleepUnlessAborted, type WaitOptions, withDeadline } from '../wait.ts';

/** If the operator's process dies, the cluster stays paused for at most this long. */
const LEASE_MS = 20_000;
const RENEW_MS = 4000;
const POLL_MS = 100;
/** How long to wait for the rest once a quorum is quiet. An auditor that lies must not hold the change up. */
const STRAGGLERS_MS = 2000;
const NOTICE_MS = 2000;

export interface Drained {
  /** A quorum had nothing left open. */
  quiet: boolean;
  /** The last status of each auditor that takes part in the epoch. */
  reports: RemoteStatus[];
}

/** Each auditor has a loop of its own, so that a frozen one delays no other's lease. */
export class Pause {
  readonly #ending = new AbortController();
  readonly #heard = new Map<string, { status: RemoteStatus; atMs: number }>();
  readonly #loops: Promise<void>[];

  constructor(
    private readonly dialer: Dialer,
    private readonly roster: Roster,
    private readonly auditors: Map<string, Target>,
  ) {
    setMaxListeners(0, this.#ending.signal);
    this.#loops = [...auditors].map(([name, target]) => this.#hold(name, target));
  }

  /** `expected` names the auditors that have answered before. Without a quorum nothing is decided, so this does not wait. */
  async drain(expected: string[], { deadlineMs, signal, onNotice }: WaitOptions): Promise<Drained> {
    const { quorum, oneHonest, id } = this.roster;
    const startedMs = Date.now();
    let quietSinceMs: number | undefined;
    let noticedMs = 0;
    for (;;) {
      signal?.throwIfAborted();
      const waitedMs = Date.now() - startedMs;
      // An auditor that has not answered for a whole lease may be gone, or be admitting proposals again.
      const reports = [...this.#heard.values()]
        .flatMap(({ status, atMs }) => (Date.now() - atMs < LEASE_MS ? status : []))
        .filter((one) => one.phase === 'running' && one.roster === id);
      const settled = reports.filter(({ paused, open }) => paused && open === 0).length;
      const quiet = settled >= quorum;
      quietSinceMs = quiet ? (quietSinceMs ?? waitedMs) : undefined;
      const allTold = waitedMs > CALL_MS || expected.every((name) => this.#heard.has(name));
      const calm = settled === reports.length || waitedMs - (quietSinceMs ?? waitedMs) > STRAGGLERS_MS;
      if (allTold && ((quiet && calm) || reports.length < quorum || waitedMs > deadlineMs))
        return { quiet, reports };
      const open = reports.map((report) => report.open).sort((a, b) => b - a)[oneHonest - 1];
      if (open && waitedMs - noticedMs >= NOTICE_MS) {
        noticedMs = waitedMs;
        onNotice?.(`Waiting for ${open} open ${open === 1 ? 'proposal' : 'proposals'}.`);
      }
      await sleep(POLL_MS);
    }
  }

  /** Stops renewing the leases. A new epoch starts unpaused. */
  async end(): Promise<void> {
    this.#ending.abort();
    await Promise.all(this.#loops);
  }

  /** Lets the old epoch go on. An auditor that misses this resumes when its lease runs out. */
  async lift(): Promise<void> {
    await this.end();
    const lift = (target: Target): Promise<unknown> => this.#lease(target, 0, AbortSignal.timeout(CALL_MS));
    await Promise.allSettled([...this.auditors.values()].map(lift));
  }

  async #hold(name: string, target: Target): Promise<void> {
    const { signal } = this.#ending;
    const limit = { deadlineMs: CALL_MS, signal };
    let leasedAtMs = 0;
    while (!signal.aborted) {
      try {
        if (Date.now() - leasedAtMs > RENEW_MS) {
          await withDeadline(limit, (bound) => this.#lease(target, LEASE_MS, bound));
          leasedAtMs = Date.now();
        }
        const status = await withDeadline(limit, (bound) => this.dialer.call(target, STATUS, {}, bound));
        this.#heard.set(name, { status, atMs: Date.now() });
      } catch {
        // The auditor may be restarting, and would then have lost its lease.
        leasedAtMs = 0;
      }
      await sleepUnlessAborted(signal, leasedAtMs ? POLL_MS : 10 * POLL_MS);
    }
  }

  #lease(target: Target, ms: number, signal: AbortSignal): Promise<unknown> {
    return this.dialer.call(target, PAUSE, { epoch: this.roster.spec.epoch, ms }, signal);
  }
}
