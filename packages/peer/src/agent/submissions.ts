import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Draft,
  type Event,
  InputError,
  type RefusalCode,
  type Ticket,
  UnavailableError,
  type Verdict,
} from '@venire/protocol';
import { type Host, nowMs } from '../host.ts';

const CHECK_MS = 250;
/** Long enough for a peer to start, or for an auditor to restart. */
export const QUORUM_WAIT_MS = 15_000;

/** The agent's own checks, or its suspension, kept an output from being audited. */
export class DeclinedError extends InputError {
  constructor(
    readonly code: RefusalCode,
    readonly detail: string,
  ) {
    super(`The output was not sent: ${detail}.`);
  }
}

interface Submission extends PromiseWithResolvers<Verdict> {
  submittedAtMs: number;
  numbered?: boolean;
}

/** The callers that wait for a verdict. None waits for ever on a cluster that has stopped deciding. */
export class Submissions {
  readonly #pending = new Map<Ticket, Submission>();
  readonly #watch = setInterval(() => this.#giveUpOnOverdue(), CHECK_MS).unref();
  #lastTicket = 0;
  #quorumAtMs = nowMs();
  #progressAtMs = 0;
  #closed: Error | undefined;

  constructor(private readonly host: Host) {}

  async submit(draft: Draft, signal?: AbortSignal): Promise<Verdict> {
    signal?.throwIfAborted();
    if (this.#closed) throw this.#closed;
    const ticket = ++this.#lastTicket;
    const submission = { ...Promise.withResolvers<Verdict>(), submittedAtMs: nowMs() };
    const abort = (): void => this.#giveUp(ticket, signal?.reason);
    this.#pending.set(ticket, submission);
    this.host.give({ kind: 'submit', ticket, draft });
    signal?.addEventListener('abort', abort);
    try {
      return await submission.promise;
    } finally {
      signal?.removeEventListener('abort', abort);
      this.#pending.delete(ticket);
    }
  }

  /** Waits out a start or a short outage. In one that has lasted, it fails at once. */
  async awaitQuorum(signal?: AbortSignal): Promise<void> {
    while (this.#reachable < this.host.home.roster.quorum) {
      if (this.#closed) throw this.#closed;
      if (nowMs() - this.#quorumAtMs > QUORUM_WAIT_MS) throw this.#noQuorum('Nothing was sent.');
      await sleep(20, undefined, { signal });
    }
  }

  onEvent(event: Event): void {
    const submission = 'ticket' in event ? this.#pending.get(event.ticket) : undefined;
    if (event.kind === 'decided') submission?.resolve(event.verdict);
    if (event.kind === 'declined') submission?.reject(new DeclinedError(event.code, event.detail));
    if (event.kind === 'numbered' && submission) submission.numbered = true;
    // A long queue at the judges is slow, not stuck.
    if (event.kind === 'numbered' || event.kind === 'decided') this.#progressAtMs = nowMs();
  }

  close(reason: Error): void {
    this.#closed = reason;
    clearInterval(this.#watch);
    for (const { reject } of this.#pending.values()) reject(reason);
  }

  #giveUp(ticket: Ticket, reason: unknown): void {
    this.host.give({ kind: 'withdraw', ticket });
    this.#pending.get(ticket)?.reject(reason);
  }

  get #reachable(): number {
    return this.host.network.linked.filter((member) => this.host.home.roster.isAuditor(member)).length;
  }

  #noQuorum(fate: string): UnavailableError {
    const { auditors, quorum } = this.host.home.roster;
    const count = `${this.#reachable} of ${auditors.length} auditors can be reached, and ${quorum} are needed`;
    return new UnavailableError(`No quorum: ${count}. Start them with "venire up". ${fate}`);
  }

  #giveUpOnOverdue(): void {
    const { roster } = this.host.home;
    const now = nowMs();
    if (this.#reachable >= roster.quorum) this.#quorumAtMs = now;
    // Every time-out of one audit in a row, and then the rounds of f leaders that say nothing.
    const { sentryJudgeMs, poolJudgeMs, marginMs, roundMs } = roster.policy.timeouts;
    const patienceMs =
      60_000 + sentryJudgeMs + 2 * (poolJudgeMs + marginMs) + 2 * roundMs * roster.oneHonest ** 2;

    for (const [ticket, { submittedAtMs, numbered }] of this.#pending) {
      const fate = numbered ? 'The audit stays open and ends when they are back.' : 'Nothing was sent.';
      if (now - Math.max(submittedAtMs, this.#quorumAtMs) > QUORUM_WAIT_MS) {
        this.#giveUp(ticket, this.#noQuorum(fate));
      } else if (now - Math.max(submittedAtMs, this.#progressAtMs) > patienceMs) {
        const silence = `No verdict came in ${Math.round(patienceMs / 1000)} s`;
        this.#giveUp(
          ticket,
          new UnavailableError(`${silence}. Check that the auditors reach each other. ${fate}`),
        );
      }
    }
  }
}
