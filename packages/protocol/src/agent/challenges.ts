import { storedHeader } from '../core/archive.ts';
import type { Context } from '../core/context.ts';
import { TimerGroup } from '../core/timer-group.ts';
import type { ProposalId } from '../wire/statement.ts';

/** An agent's challenges. Each is repeated, across restarts too, until the pool decides or the horizon passes. */
export class Challenges {
  readonly #open = new Map<ProposalId, TimerGroup>();

  constructor(private readonly context: Context) {}

  start(): void {
    for (const proposal of this.context.ledger.queue('challenges')) this.raise(proposal);
  }

  raise(proposal: ProposalId): void {
    const { context } = this;
    const row = context.ledger.proposal(proposal);
    if (!row || row.number === null || row.outcome || this.#open.has(proposal)) return;
    const header = storedHeader(context, proposal);
    const challenge = context.signer.sign('challenge', { proposal });
    const send = (): void => context.send(context.roster.auditors, { kind: 'challenge', header, challenge });
    const timers = new TimerGroup(context);
    this.#open.set(proposal, timers);
    context.store({ kind: 'queued', queue: 'challenges', proposal });
    send();
    timers.repeat(() =>
      context.nowMs - row.heldSinceMs > context.timeouts.horizonMs ? this.end(proposal) : send(),
    );
  }

  end(proposal: ProposalId): void {
    this.#open.get(proposal)?.stop();
    if (this.#open.delete(proposal)) this.context.store({ kind: 'dequeued', queue: 'challenges', proposal });
  }
}
