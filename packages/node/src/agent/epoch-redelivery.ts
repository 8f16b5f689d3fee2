/** What an ended epoch still owes: messages that arrived and were not read, and commits that never arrived. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Context,
  type Draft,
  endDelivery,
  Inbox,
  InputError,
  type Member,
  messageOf,
  type ProposalId,
  parseBody,
  SALT_BYTES,
  UnavailableError,
} from '@venire/protocol';

import { outboxes } from '../ledger/queries.ts';
import type { Node } from '../node.ts';
import { DeclinedError } from './declined.ts';
import { Delivery } from './messages.ts';
import type { Submissions } from './submissions.ts';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

type Attempt = { outcome: 'delivered' | 'later' } | { outcome: 'never'; why: string };

export class EpochRedelivery {
  /** The ended epochs whose inboxes may hold something, oldest first. */
  #unread: number[] = [];
  #resending: Promise<void> = Promise.resolve();

  constructor(
    private readonly node: Pick<Node, 'home' | 'ledgers' | 'history' | 'running' | 'notice'>,
    private readonly submissions: Submissions,
    private readonly onUndelivered: (proposal: ProposalId) => void,
  ) {}

  /** Called at the start, and after each change of epoch. */
  survey(): void {
    const epochs = this.node.ledgers.ended;
    this.#unread = [...epochs];
    for (const epoch of epochs) {
      this.#resending = this.#resending
        .then(() => this.#resendAll(epoch))
        .catch((error: unknown) => this.#report(epoch, error));
    }
  }

  /** Each of these passed the recipient's checks while its epoch ran, and its producer was told so. */
  take(): Delivery | undefined {
    const { ledgers, home, history } = this.node;
    for (let [epoch] = this.#unread; epoch !== undefined; [epoch] = this.#unread) {
      try {
        const [event] = ledgers.amend(epoch, [(context) => new Inbox(context).take(history.complete)]);
        if (event?.kind === 'deferred') return undefined;
        if (event?.kind === 'taken')
          return new Delivery(home.chain.verifier(epoch), event.certificate, event.body, event.tainted);
        if (event) continue;
      } catch (error) {
        this.#report(epoch, error);
      }
      this.#unread.shift();
    }
    return undefined;
  }

  #report(epoch: number, error: unknown): void {
    if (this.node.running)
      this.node.notice(`The messages of epoch ${epoch} cannot be read: ${messageOf(error)}`);
  }

  async #resendAll(epoch: number): Promise<void> {
    const { node } = this;
    // While this agent was away, the old pool may have committed what it holds as open, or revoked a commit.
    for (let history: Node['history'] | undefined; history !== node.history; ) {
      history = node.history;
      await history.caughtUp;
    }
    node.ledgers.amend(epoch, [postLateCommits]);

    for (const queue of outboxes(node.ledgers.at(epoch))) {
      const recipient = node.home.chain.at(epoch).member(Number(queue.split('/')[1]));
      for (const proposal of node.ledgers.at(epoch).queue(queue)) {
        const why = await this.#resend(epoch, proposal, recipient);
        const refusal = why === undefined ? null : 'rejected';
        node.ledgers.amend(epoch, [(context) => endDelivery(context, proposal, recipient.index, refusal)]);
        if (why === undefined) continue;
        // Only now, so that a listener which sends again finds the step free.
        node.notice(`${proposal} of epoch ${epoch} never reached ${recipient.name}: ${why}`);
        this.onUndelivered(proposal);
      }
    }
  }

  /** Gives nothing once it is committed again, and else why it never will be. */
  async #resend(epoch: number, proposal: ProposalId, recipient: Member): Promise<string | undefined> {
    for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(2 * waitMs, LAST_RETRY_MS)) {
      const attempt = await this.#propose(epoch, proposal, recipient);
      if (attempt.outcome === 'never') return attempt.why;
      if (attempt.outcome === 'delivered') return undefined;
      await sleep(waitMs, undefined, { ref: false });
    }
  }

  /** An old certificate authorises no delivery. The step is kept, so a recipient that did get it does not act twice. */
  async #propose(epoch: number, proposal: ProposalId, recipient: Member): Promise<Attempt> {
    const { ledgers, home } = this.node;
    const [row, stored] = [ledgers.at(epoch).proposal(proposal), ledgers.at(epoch).body(proposal)];
    if (row?.state !== 'committed' || row.tainted || !stored)
      return { outcome: 'never', why: 'it was revoked, or rests on something that was' };
    // One with a new key may not know which steps it has taken.
    if (!home.roster.withKey(recipient.key)) return { outcome: 'never', why: 'that key has left the roster' };

    const { run, step, tier, parents } = home.chain.verifier(epoch).statement(row.header, 'header');
    const { task, request, evidence, output } = parseBody(stored);
    const draft: Draft = {
      ...{ task, request, evidence, output, run, step, tier, parents },
      ...{ recipients: [recipient.index], salt: randomBytes(SALT_BYTES) },
    };
    try {
      const { state, ballots } = await this.submissions.submit(draft, { epoch });
      if (state === 'committed') return { outcome: 'delivered' };
      // With no dissent it was an outage.
      const refused = ballots.some(({ verdict }) => verdict === 'dissent');
      return refused
        ? { outcome: 'never', why: `under the new roster it is ${state}` }
        : { outcome: 'later' };
    } catch (error) {
      const busy =
        error instanceof UnavailableError || (error instanceof DeclinedError && error.code === 'overloaded');
      if (busy) return { outcome: 'later' };
      if (error instanceof InputError && this.node.running) return { outcome: 'never', why: error.message };
      throw error;
    }
  }
}

/** Does for a certificate that came as history what the producer does for one that comes in time. */
function postLateCommits(context: Context): void {
  for (const proposal of context.ledger.queue('open')) {
    const row = context.ledger.proposal(proposal);
    if (!row || row.state === 'open') continue;
    context.store({ kind: 'dequeued', queue: 'open', proposal });
    for (const recipient of row.state === 'committed' ? row.parties.slice(1) : [])
      context.store({ kind: 'queued', queue: `outbox/${recipient}`, proposal });
  }
}
