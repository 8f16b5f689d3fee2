import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Draft,
  describeCertificate,
  type Event,
  encodeOpening,
  makeBody,
  type ProposalId,
  readCertificate,
  type Ticket,
  UnavailableError,
  type Verdict,
} from '@venire/protocol';
import { type Node, nowMs } from '../node.ts';
import { DeclinedError } from './declined.ts';
import { rebaseDraft } from './rebase-draft.ts';

const CHECK_MS = 250;
/** Long enough for a peer to start, or for an auditor to restart. */
export const QUORUM_WAIT_MS = 15_000;

interface Submission extends PromiseWithResolvers<Verdict> {
  draft: Draft;
  /** The epoch in whose places the draft names its recipients. */
  epoch: number;
  submittedAtMs: number;
  /** Its id, once it is numbered. */
  proposal?: ProposalId;
}

/** The callers that wait for a verdict. None waits for ever on a cluster that has stopped deciding. */
export class Submissions {
  readonly #pending = new Map<Ticket, Submission>();
  readonly #watch = setInterval(() => this.#giveUpOnOverdue(), CHECK_MS).unref();
  #lastTicket = 0;
  #quorumAtMs = nowMs();
  #progressAtMs = 0;
  #closed: Error | undefined;

  constructor(private readonly host: Node) {}

  async submit(
    draft: Draft,
    { signal, epoch = this.#epoch }: { signal?: AbortSignal; epoch?: number },
  ): Promise<Verdict> {
    signal?.throwIfAborted();
    if (this.#closed) throw this.#closed;
    const ticket = ++this.#lastTicket;
    const submission = { ...Promise.withResolvers<Verdict>(), draft, epoch, submittedAtMs: nowMs() };
    const abort = (): void => this.#giveUp(ticket, signal?.reason);
    this.#pending.set(ticket, submission);
    this.#hand(ticket, submission);
    signal?.addEventListener('abort', abort);
    try {
      return await submission.promise;
    } finally {
      signal?.removeEventListener('abort', abort);
      this.#pending.delete(ticket);
    }
  }

  awaitQuorum(signal?: AbortSignal): Promise<void> {
    return this.waitUntil(() => this.host.hasQuorum, 'Nothing was sent.', signal);
  }

  /** Waits out a start or a short outage. In one that has lasted, it fails at once. `fate` ends the error's message. */
  async waitUntil(done: () => boolean, fate: string, signal?: AbortSignal): Promise<void> {
    for (const sinceMs = nowMs(); !this.host.running || !done(); await sleep(20)) {
      signal?.throwIfAborted();
      if (this.#closed) throw this.#closed;
      if (!this.host.hasQuorum && nowMs() - this.#quorumAtMs > QUORUM_WAIT_MS) throw this.#noQuorum(fate);
      if (nowMs() - sinceMs > this.#patienceMs) throw this.#noAnswer(fate);
    }
  }

  onEvent(event: Event): void {
    const submission = 'ticket' in event ? this.#pending.get(event.ticket) : undefined;
    if (event.kind === 'decided') submission?.resolve(event.verdict);
    if (event.kind === 'declined') submission?.reject(new DeclinedError(event.code, event.detail));
    if (event.kind === 'numbered' && submission) submission.proposal = event.header.id;
    // A long queue at the judges is slow, not stuck.
    if (event.kind === 'numbered' || event.kind === 'decided') this.#progressAtMs = nowMs();
  }

  /** What the old core had not finished has expired, and goes to the new one. */
  onTurned(): void {
    const { history } = this.host;
    this.#quorumAtMs = nowMs();
    for (const [ticket, submission] of this.#pending) {
      if (submission.proposal === undefined) this.#hand(ticket, submission);
      else {
        void history.caughtUp
          .then(() => history === this.host.history && this.#takeUp(ticket, submission))
          .catch(submission.reject);
      }
    }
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

  get #epoch(): number {
    return this.host.home.roster.terms.epoch;
  }

  #hand(ticket: Ticket, submission: Submission): void {
    try {
      submission.draft = rebaseDraft(this.host, submission.draft, submission.epoch);
      submission.epoch = this.#epoch;
      submission.proposal = undefined;
      this.host.give({ kind: 'submit', ticket, draft: submission.draft });
    } catch (error) {
      submission.reject(error);
    }
  }

  /** The old pool may have decided it while this agent was cut off. That verdict stands, and `Leftovers` sees to any delivery. */
  #takeUp(ticket: Ticket, submission: Submission): void {
    if (this.#closed || !this.#pending.has(ticket)) return;
    const { epoch, proposal = '', submittedAtMs } = submission;
    const ledger = this.host.archive.ledger(epoch);
    const state = ledger.proposal(proposal)?.state ?? 'open';
    const bytes = ledger.certificate(proposal, 'pool') ?? ledger.certificate(proposal, 'sentry');
    if (!bytes) {
      this.#hand(ticket, submission);
      return;
    }
    const verifier = this.host.home.chain.verifier(epoch);
    const described = describeCertificate(verifier.roster, readCertificate(verifier, bytes));
    const opening = encodeOpening(makeBody(submission.draft, submission.draft.salt).opening);
    submission.resolve({ ...described, state, opening, ms: nowMs() - submittedAtMs });
  }

  #noQuorum(fate: string): UnavailableError {
    const { auditors, quorum } = this.host.home.roster;
    const count = `${this.host.reachable} of ${auditors.length} auditors can be reached, and ${quorum} are needed`;
    return new UnavailableError(
      `No quorum: ${count}. Start them with "venire up", or see with "venire status" which are cut off. ${fate}`,
    );
  }

  #noAnswer(fate: string): UnavailableError {
    const silence = `No verdict came in ${Math.round(this.#patienceMs / 1000)} s`;
    return new UnavailableError(`${silence}. Check that the auditors reach each other. ${fate}`);
  }

  /** Every time-out of one audit in a row, and then the rounds of f leaders that say nothing. */
  get #patienceMs(): number {
    const { policy, oneHonest } = this.host.home.roster;
    const { sentryJudgeMs, poolJudgeMs, marginMs, roundMs } = policy.timeouts;
    return 60_000 + sentryJudgeMs + 2 * (poolJudgeMs + marginMs) + 2 * roundMs * oneHonest ** 2;
  }

  #giveUpOnOverdue(): void {
    const now = nowMs();
    if (this.host.hasQuorum) this.#quorumAtMs = now;
    if (this.host.paused) this.#progressAtMs = now;
    for (const [ticket, { submittedAtMs, proposal }] of this.#pending) {
      const fate = proposal ? 'The audit stays open and ends when they are back.' : 'Nothing was sent.';
      if (now - Math.max(submittedAtMs, this.#quorumAtMs) > QUORUM_WAIT_MS)
        this.#giveUp(ticket, this.#noQuorum(fate));
      else if (now - Math.max(submittedAtMs, this.#progressAtMs) > this.#patienceMs)
        this.#giveUp(ticket, this.#noAnswer(fate));
    }
  }
}
