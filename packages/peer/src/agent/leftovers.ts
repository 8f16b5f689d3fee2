/** What an ended epoch still owes: messages that arrived and were not read, and commits that never arrived. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Draft,
  InputError,
  type Member,
  messageOf,
  type ProposalId,
  parseBody,
  SALT_BYTES,
  UnavailableError,
} from '@venire/protocol';
import { Inbox } from '@venire/protocol/agent/inbox';
import type { Host } from '../host.ts';
import { Delivery } from './messages.ts';
import type { Submissions } from './submissions.ts';

const RETRY_MS = 5000;

export class Leftovers {
  /** The ended epochs whose inboxes may hold something, oldest first. */
  #unread: number[] = [];
  #resending: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly submissions: Submissions,
  ) {}

  /** Called at the start, and after each change of epoch. */
  survey(): void {
    const { epochs } = this.host.archive;
    this.#unread = [...epochs];
    this.#resending = this.#resending
      .then(async () => {
        for (const epoch of epochs) await this.#resendAll(epoch);
      })
      .catch((error: unknown) => {
        if (this.host.running) this.host.emit('notice', `An old outbox cannot be read: ${messageOf(error)}`);
      });
  }

  /** Each of these passed the recipient's checks while its epoch ran, and its producer was told so. */
  take(): Delivery | undefined {
    const { archive, home } = this.host;
    for (let [epoch] = this.#unread; epoch !== undefined; [epoch] = this.#unread) {
      const [event] = archive.amend(epoch, [(context) => new Inbox(context).take()]);
      if (event?.kind === 'taken')
        return new Delivery(home.chain.verifier(epoch), event.certificate, event.body, event.tainted);
      if (!event) this.#unread.shift();
    }
    return undefined;
  }

  async #resendAll(epoch: number): Promise<void> {
    const { archive, home } = this.host;
    const queues = "SELECT DISTINCT queue FROM queues WHERE queue LIKE 'outbox/%'";
    for (const queue of archive.ledger(epoch).connection.column<`outbox/${number}`>(queues)) {
      const recipient = home.chain.at(epoch).member(Number(queue.split('/')[1]));
      for (const proposal of archive.ledger(epoch).queue(queue)) {
        const failure = await this.#resend(epoch, proposal, recipient);
        if (failure)
          this.host.emit(
            'notice',
            `${proposal} of epoch ${epoch} never reached ${recipient.name}: ${failure}`,
          );
        archive.amend(epoch, [(context) => context.store({ kind: 'dequeued', queue, proposal })]);
      }
    }
  }

  /**
   * An old certificate authorises no delivery, so the output is proposed again under the new roster. It keeps its
   * step, so a recipient that did get it does not act twice. Gives the reason if it will not be delivered.
   */
  async #resend(epoch: number, proposal: ProposalId, recipient: Member): Promise<string | undefined> {
    for (;;) {
      const ledger = this.host.archive.ledger(epoch);
      const [row, stored] = [ledger.proposal(proposal), ledger.body(proposal)];
      if (row?.state !== 'committed' || !stored) return 'it was revoked';
      const { run, step, tier, parents } = this.host.home.chain
        .verifier(epoch)
        .statement(row.header, 'header');
      const { task, request, evidence, output } = parseBody(stored);
      const draft: Draft = {
        ...{ task, request, evidence, output, run, step, tier, parents },
        ...{ recipients: [recipient.index], salt: randomBytes(SALT_BYTES) },
      };
      try {
        const { state } = await this.submissions.submit(draft, { epoch });
        return state === 'committed' ? undefined : `under the new roster it is ${state}`;
      } catch (error) {
        if (error instanceof InputError && this.host.running) return error.message;
        if (!(error instanceof UnavailableError && this.host.running)) throw error;
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }
}
