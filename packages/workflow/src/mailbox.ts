import '@venire/polyfill';
import type { Delivery } from '@venire/node';
import { type ProposalId, UnavailableError } from '@venire/protocol';
import pTimeout from 'p-timeout';
import type { Transport } from './transport.ts';

/** It only ends a hang, because the awaited message has been committed and is on its way. */
const DELIVERY_TIMEOUT_MS = 20_000;

const mailboxes = new WeakMap<Transport, Mailbox>();

/** Holds a transport's deliveries until they are asked for, since the network promises no order. */
export class Mailbox {
  readonly #held = new Set<Delivery>();
  readonly #revoked = new Set<ProposalId>();
  readonly #tainted = new Set<ProposalId>();
  readonly #watchers = new Set<(proposal: ProposalId) => void>();
  #changed = Promise.withResolvers<void>();
  #failure: unknown;

  /** An inbox has one reader, so all the runs on a transport share its mailbox. */
  static of(transport: Transport): Mailbox {
    const mailbox = mailboxes.get(transport) ?? new Mailbox(transport);
    mailboxes.set(transport, mailbox);
    return mailbox;
  }

  private constructor(private readonly transport: Transport) {
    transport.on('revoked', (proposal) => {
      this.#revoked.add(proposal);
      for (const watcher of this.#watchers) watcher(proposal);
      this.#wake();
    });
    transport.on('tainted', (proposal) => this.#tainted.add(proposal));
    void this.#fill();
  }

  /** Returns nothing if the message was revoked before it could be read. */
  async collect(proposal: ProposalId, signal?: AbortSignal): Promise<Delivery | undefined> {
    const fits = (delivery: Delivery): boolean => delivery.proposal === proposal;
    return this.#waitFor(`message ${proposal}`, fits, signal, () => this.#revoked.has(proposal));
  }

  /** Uses up the first delivery that fits, and throws if it is tainted. `what` names it in an error. */
  async take(what: string, fits: (delivery: Delivery) => boolean): Promise<void> {
    const delivery = await this.#waitFor(what, fits);
    if (delivery && (delivery.tainted || this.#tainted.has(delivery.proposal)))
      throw new Error(`${what} rests on an output that has been revoked`);
  }

  /** Returns the function that ends the watch. */
  onRevoked(watcher: (proposal: ProposalId) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  discard(run: string): void {
    for (const delivery of this.#held) if (delivery.run === run) this.#held.delete(delivery);
  }

  async #fill(): Promise<void> {
    try {
      // An actor that waits for a tainted message must get it, to withhold what would rest on it.
      for await (const delivery of this.transport.inbox({ tainted: true })) {
        this.#held.add(delivery);
        this.#wake();
      }
      this.#failure = new UnavailableError(`${this.transport.name} has left the cluster.`);
    } catch (error) {
      this.#failure = error;
    }
    this.#wake();
  }

  #wake(): void {
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }

  async #waitFor(
    what: string,
    fits: (delivery: Delivery) => boolean,
    signal?: AbortSignal,
    isRevoked?: () => boolean,
  ): Promise<Delivery | undefined> {
    const deadlineMs = performance.now() + DELIVERY_TIMEOUT_MS;
    while (!isRevoked?.()) {
      for (const delivery of this.#held) if (fits(delivery) && this.#held.delete(delivery)) return delivery;
      if (this.#failure) throw this.#failure;
      const milliseconds = Math.max(1, deadlineMs - performance.now());
      const message = new UnavailableError(`${this.transport.name} did not receive ${what}.`);
      await pTimeout(this.#changed.promise, { milliseconds, message, signal });
    }
    return undefined;
  }
}
