import type { MemberIndex } from '../roster/roster.ts';
import { bySigner, type PoolBallot, type SentryBallot, type Vote } from '../wire/statement.ts';
import type { Faults } from './faults.ts';

type Cast = SentryBallot | PoolBallot | Vote;

/** As many as there are verdicts. A quorum that rests on a further vote arrives whole, as a polka or certificate. */
const MAX_CHOICES = 3;

const choiceOf = (cast: Cast): string | null => ('verdict' in cast ? cast.verdict : cast.tally);

/** The ballots, or the votes of one step, by signer. An equivocator's are kept: a quorum may rest on either. */
export class VoteSet<T extends Cast> {
  readonly #bySigner = new Map<MemberIndex, T[]>();
  readonly #byChoice = new Map<string | null, T[]>();

  constructor(private readonly faults: Faults) {}

  get signers(): number {
    return this.#bySigner.size;
  }

  add(cast: T): void {
    const own = this.#bySigner.get(cast.signer) ?? [];
    if (own[0]) this.faults.compare(own[0], cast);
    const choice = choiceOf(cast);
    if (own.length === MAX_CHOICES || own.some((held) => choiceOf(held) === choice)) return;
    this.#bySigner.set(cast.signer, [...own, cast]);
    this.#byChoice.set(choice, [...(this.#byChoice.get(choice) ?? []), cast]);
  }

  of(signer: MemberIndex): T | undefined {
    return this.#bySigner.get(signer)?.[0];
  }

  grouped(): T[][] {
    return [...this.#bySigner.values()];
  }

  all(): T[] {
    return this.grouped().flat();
  }

  /** Exactly `size` signers' casts for one choice, in roster order, if that many made it. */
  agreeing(choice: string | null, size: number): T[] | undefined {
    const casts = this.#byChoice.get(choice) ?? [];
    return casts.length >= size ? casts.slice(0, size).sort(bySigner) : undefined;
  }
}
