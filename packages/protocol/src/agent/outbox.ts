import type { Certificate } from '../certificate.ts';
import { warrant } from '../core/archive.ts';
import type { Context } from '../core/context.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { ProposalId } from '../wire/statement.ts';

const MAX_IN_FLIGHT = 32;

/** Delivers committed outputs until each recipient acknowledges them. The backlog is on disk, not in memory. */
export class Outbox {
  /** When each unacknowledged delivery was last sent, by recipient. */
  readonly #inFlight = new Map<MemberIndex, Map<ProposalId, number>>();
  #ticking = false;

  constructor(private readonly context: Context) {}

  post(certificate: Certificate, body: Uint8Array): void {
    const { id: proposal, recipients } = certificate.header;
    for (const recipient of recipients) {
      this.context.store({ kind: 'queued', queue: `outbox/${recipient}`, proposal });
      const inFlight = this.#inFlight.get(recipient);
      if (inFlight && inFlight.size < MAX_IN_FLIGHT)
        this.#deliver(recipient, proposal, certificate.bytes, body);
    }
  }

  linkChanged(recipient: MemberIndex, up: boolean): void {
    if (up) this.#inFlight.set(recipient, new Map());
    else this.#inFlight.delete(recipient);
    this.#sendBacklog(recipient);
  }

  onAcknowledged(recipient: MemberIndex, proposal: ProposalId, refusal: string | null): void {
    if (!this.#inFlight.get(recipient)?.delete(proposal)) return;
    this.context.store({ kind: 'dequeued', queue: `outbox/${recipient}`, proposal });
    this.context.emit({ kind: 'acknowledged', proposal, recipient, refusal });
    this.#sendBacklog(recipient, proposal);
  }

  #sendBacklog(recipient: MemberIndex, justAcknowledged?: ProposalId): void {
    const { context } = this;
    const inFlight = this.#inFlight.get(recipient);
    if (!inFlight) return;
    for (const proposal of context.ledger.queue(`outbox/${recipient}`, MAX_IN_FLIGHT + 1)) {
      const sentAtMs = inFlight.get(proposal) ?? Number.NEGATIVE_INFINITY;
      if (proposal === justAcknowledged || context.nowMs - sentAtMs < context.timeouts.repeatMs) continue;
      const [certificate, body] = [warrant(context.ledger, proposal), context.ledger.body(proposal)];
      if (certificate && body) {
        this.#deliver(recipient, proposal, certificate, body);
      } else {
        // It was revoked while its recipient was away.
        context.store({ kind: 'dequeued', queue: `outbox/${recipient}`, proposal });
        inFlight.delete(proposal);
        this.#tick();
      }
    }
  }

  #deliver(recipient: MemberIndex, proposal: ProposalId, certificate: Uint8Array, body: Uint8Array): void {
    this.#inFlight.get(recipient)?.set(proposal, this.context.nowMs);
    this.context.send(recipient, {
      kind: 'delivery',
      certificate: { bytes: certificate },
      body: { bytes: body },
    });
    this.#tick();
  }

  #tick(): void {
    if (this.#ticking) return;
    this.#ticking = true;
    this.context.after(this.context.timeouts.repeatMs, 'repeat', () => {
      this.#ticking = false;
      for (const [recipient, inFlight] of this.#inFlight) {
        this.#sendBacklog(recipient);
        if (inFlight.size > 0) this.#tick();
      }
    });
  }
}
