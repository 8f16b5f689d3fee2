import '@venire/polyfill';
import type { Delivery } from '@venire/node';
import { type ProposalId, UnavailableError } from '@venire/protocol';
import type { Transport } from './transport.ts';

/** It only ends a hang: what is waited for has been committed, and is on its way. */
const PATIENCE_MS = 20_000;

const mailboxes = new WeakMap<Transport, Mailbox>();

/** Holds a post's deliveries until they are asked for, since the network promises no order. */
export class Mailbox {
  readonly #held = new Set<Delivery>();
  readonly #revoked = new Set<ProposalId>();
  readonly #tainted = new Set<ProposalId>();
  readonly #watchers = new Set<(proposal: ProposalId) => void>();
  readonly #waiters = new Set<() => void>();
  #failure: unknown;

  /** An inbox has one reader, so all the runs on a post share its mailbox. */
  static of(post: Transport): Mailbox {
    const mailbox = mailboxes.get(post) ?? new Mailbox(post);
    mailboxes.set(post, mailbox);
    return mailbox;
  }

  private constructor(private readonly post: Transport) {
    post.on('revoked', (proposal) => {
      this.#revoked.add(proposal);
      for (const watcher of this.#watchers) watcher(proposal);
      this.#wake();
    });
    post.on('tainted', (proposal) => this.#tainted.add(proposal));
    void this.#fill();
  }

  /** Gives nothing if it was revoked before it could be read. */
  collect(proposal: ProposalId, signal?: AbortSignal): Promise<Delivery | undefined> {
    return this.#until(`message ${proposal}`, signal, () => {
      if (this.#revoked.has(proposal)) return { delivery: undefined };
      return this.#remove((delivery) => delivery.proposal === proposal);
    });
  }

  /** Takes the first delivery that fits, so that each is had once. It throws if that one is tainted. `what` names it in an error. */
  async take(what: string, fits: (delivery: Delivery) => boolean): Promise<void> {
    const delivery = await this.#until(what, undefined, () => this.#remove(fits));
    if (delivery && (delivery.tainted || this.#tainted.has(delivery.proposal)))
      throw new Error(`${what} rests on an output that has been revoked`);
  }

  /** Returns the function that ends the watch. */
  watchRevocations(watcher: (proposal: ProposalId) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  discard(run: string): void {
    for (const delivery of this.#held) if (delivery.run === run) this.#held.delete(delivery);
  }

  async #fill(): Promise<void> {
    try {
      // An actor that waits for a tainted message must get it, to withhold what would rest on it.
      for await (const delivery of this.post.inbox({ tainted: true })) {
        this.#held.add(delivery);
        this.#wake();
      }
      this.#failure = new UnavailableError(`${this.post.name} has left the cluster.`);
    } catch (error) {
      this.#failure = error;
    }
    this.#wake();
  }

  #remove(fits: (delivery: Delivery) => boolean): { delivery: Delivery } | undefined {
    for (const delivery of this.#held) if (fits(delivery) && this.#held.delete(delivery)) return { delivery };
    return undefined;
  }

  #wake(): void {
    for (const waiter of this.#waiters) waiter();
  }

  async #until(
    what: string,
    signal: AbortSignal | undefined,
    look: () => { delivery: Delivery | undefined } | undefined,
  ): Promise<Delivery | undefined> {
    const { promise, resolve, reject } = Promise.withResolvers<Delivery | undefined>();
    const check = (): void => {
      const found = look();
      if (found) resolve(found.delivery);
      else if (this.#failure || signal?.aborted) reject(this.#failure ?? signal?.reason);
      else return;
      this.#waiters.delete(check);
    };
    const giveUp = (): void => reject(new UnavailableError(`${this.post.name} did not receive ${what}.`));
    const timer = setTimeout(giveUp, PATIENCE_MS);
    this.#waiters.add(check);
    signal?.addEventListener('abort', check);
    check();
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(check);
      signal?.removeEventListener('abort', check);
    }
  }
}
