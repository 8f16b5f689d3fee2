import type { Event, MemberIndex } from '@venire/protocol';
import type { Transcript } from '../checkers/transcript.ts';
import type { Watcher } from '../world/conditions.ts';

export type Counts = Record<string, number>;

/** Counts what happened at honest peers. A run without violations says little unless it met the hard cases. */
export class Coverage implements Watcher {
  readonly #counts: Counts = {};
  #steps = 0;

  constructor(private readonly transcript: Transcript) {}

  stepped(): void {
    this.#steps++;
  }

  crashed(): void {
    this.#count('crashes');
  }

  event(member: MemberIndex, event: Event): void {
    if (this.transcript.coalition.has(member)) return;
    if (event.kind === 'joined') this.#count(`joined/${event.cause}`);
    else if (event.kind === 'dropped' || event.kind === 'declined')
      this.#count(`${event.kind}/${event.code}`);
    else if (['taken', 'withheld', 'tainted', 'fault'].includes(event.kind)) this.#count(event.kind);
  }

  /** Ends the count, adding each proposal's state at one honest auditor. */
  close(): { decided: number; counts: Counts } {
    const [auditor] = this.transcript.survivors('auditor');
    let decided = 0;
    for (const { header, statements } of this.transcript.histories.values()) {
      const { state = 'open', outcome = null } = auditor?.ledger.proposal(header.id) ?? {};
      if (state !== 'open') decided++;
      this.#count(
        state === 'committed' ? `state/committed-by-${outcome ? 'pool' : 'sentries'}` : `state/${state}`,
      );
      const later = [...statements.values()].some(
        (one) => 'round' in one && one.round > 0 && !this.transcript.coalition.has(one.signer),
      );
      if (later) this.#count('votes-past-round-0');
    }
    return { decided, counts: { ...this.#counts, steps: this.#steps } };
  }

  #count(name: string): void {
    this.#counts[name] = (this.#counts[name] ?? 0) + 1;
  }
}
