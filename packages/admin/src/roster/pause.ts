/** Ending an epoch cleanly: the auditors stop admitting, and finish what they hold. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dialer, PAUSE, type RemoteStatus, STATUS, type Target } from '@venire/node';
import type { Roster } from '@venire/protocol';
import { CALL_MS } from '../calls.ts';

/** What an operator that dies costs the cluster. */
const LEASE_MS = 20_000;
const RENEW_MS = 4000;
const POLL_MS = 100;
/** Once a quorum is quiet, for the rest. One that lies must not hold the change up. */
const STRAGGLERS_MS = 2000;

export interface Drained {
  /** A quorum had nothing left open. */
  quiet: boolean;
  /** The last word of each auditor that takes part in the epoch. */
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

  /** `expected` names those that have answered before. Without a quorum nothing can be decided, so nothing is waited for. */
  async drain(
    expected: string[],
    { deadlineMs, signal, onOpen }: { deadlineMs: number; signal: AbortSignal; onOpen(open: number): void },
  ): Promise<Drained> {
    const { quorum, oneHonest, id } = this.roster;
    const startedMs = Date.now();
    let quietSinceMs: number | undefined;
    for (;;) {
      signal.throwIfAborted();
      const waitedMs = Date.now() - startedMs;
      // One that has not spoken for a whole lease may have gone, or be admitting again.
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
      onOpen(reports.map(({ open }) => open).sort((a, b) => b - a)[oneHonest - 1] ?? 0);
      await sleep(POLL_MS);
    }
  }

  /** Stops renewing. A new epoch starts unpaused. */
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
    let leasedAtMs = 0;
    while (!signal.aborted) {
      try {
        if (Date.now() - leasedAtMs > RENEW_MS) {
          await this.#within((bound) => this.#lease(target, LEASE_MS, bound));
          leasedAtMs = Date.now();
        }
        const status = await this.#within((bound) => this.dialer.call(target, STATUS, {}, bound));
        this.#heard.set(name, { status, atMs: Date.now() });
      } catch {
        // It may come back, and would then have lost its lease.
        leasedAtMs = 0;
      }
      await sleep(leasedAtMs ? POLL_MS : 10 * POLL_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Not `AbortSignal.any`, which on Node.js 20 lets a time-out be collected before it fires. */
  async #within<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const bound = new AbortController();
    const abort = (): void => bound.abort();
    const timer = setTimeout(abort, CALL_MS);
    this.#ending.signal.addEventListener('abort', abort);
    try {
      this.#ending.signal.throwIfAborted();
      return await call(bound.signal);
    } finally {
      clearTimeout(timer);
      this.#ending.signal.removeEventListener('abort', abort);
    }
  }

  #lease(target: Target, ms: number, signal: AbortSignal): Promise<unknown> {
    return this.dialer.call(target, PAUSE, { epoch: this.roster.terms.epoch, ms }, signal);
  }
}
