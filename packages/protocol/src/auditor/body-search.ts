import type { Context } from '../core/context.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { Header, PoolBallot } from '../wire/statement.ts';

/** Asks for a body that this auditor needs and lacks, of as few peers as will do. */
export class BodySearch {
  readonly #asked = new Set<MemberIndex>();

  constructor(
    private readonly context: Context,
    private readonly header: Header,
  ) {}

  /**
   * The last sender may be faulty, and the tally's deadline does not wait for a repeat.
   * Among f + 1 auditors that have cast a ballot is an honest one, which has the body.
   */
  follow(lastSender: MemberIndex | undefined, ballots: PoolBallot[]): void {
    if (this.#asked.size === 0 && lastSender !== undefined) this.ask([lastSender]);
    const holders = [...new Set(ballots.map(({ signer }) => signer))].slice(0, this.context.roster.oneHonest);
    this.ask(holders.filter((holder) => !this.#asked.has(holder)));
  }

  ask(members: MemberIndex[]): void {
    for (const member of members) this.#asked.add(member);
    this.context.send(members, { kind: 'fetch', proposal: this.header.id });
  }
}
