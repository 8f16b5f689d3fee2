/**
 * Single-height Tendermint on the tally. Line numbers are those of Algorithm 1 in Buchman, Kwon and Milosevic,
 * "The latest gossip on BFT consensus" (arXiv 1807.04938), with q for its 2f + 1.
 *
 * The step and the lock are not variables here. They are read off the votes that this auditor has signed,
 * so they cannot disagree with those votes, before a crash or after.
 */
import { type Certificate, certify } from '../certificate.ts';
import type { Context } from '../core/context.ts';
import type { TimerGroup } from '../core/timer-group.ts';
import { sealTally } from '../tally.ts';
import { type Bundle, type Lead, leaderOf } from '../wire/bundle.ts';
import type { Header, Vote } from '../wire/statement.ts';
import { TallyRule } from './tally-rule.ts';
import type { VoteLog } from './vote-log.ts';

type Step = 'propose' | 'prevote' | 'precommit';

export class Agreement {
  readonly #rule: TallyRule;
  /** The time-outs that were started in this round. */
  readonly #started = new Set<Step>();

  constructor(
    private readonly context: Context,
    private readonly header: Header,
    private readonly minutes: VoteLog,
    private readonly alarms: TimerGroup,
  ) {
    this.#rule = new TallyRule(context.roster, header, minutes.book.ballots, alarms);
  }

  /** Applies the rules until none has more to do. */
  advance(): Certificate | undefined {
    this.#rule.startDeadline();
    do {
      // Line 49.
      const decision = this.minutes.book.decision();
      if (decision) {
        return certify({
          path: 'pool',
          header: this.header,
          tally: decision.tally,
          precommits: decision.votes,
        });
      }
    } while (
      this.#changeRound() ||
      (this.#round >= 0 && (this.#lead() || this.#prevote() || this.#precommit()))
    );
    if (this.#round >= 0) this.#startTimeouts();
    return undefined;
  }

  /** The tally and round of this auditor's last precommit for a value: lockedValue and lockedRound. */
  lock(): Vote | undefined {
    for (let round = this.#round; round >= 0; round--) {
      const own = this.minutes.book.round(round).precommit.of(this.context.self);
      if (own?.tally) return own;
    }
    return undefined;
  }

  get #round(): number {
    return this.minutes.round;
  }

  get #step(): Step {
    const { prevote, precommit } = this.minutes.book.round(this.#round);
    if (precommit.of(this.context.self)) return 'precommit';
    return prevote.of(this.context.self) ? 'prevote' : 'propose';
  }

  /** Nothing has come from this round's leader, and nothing can. */
  get #leaderless(): boolean {
    const { roster, self, linked } = this.context;
    const leader = leaderOf(roster, this.header.id, this.#round);
    return leader !== self && !linked.has(leader) && !this.minutes.book.round(this.#round).lead;
  }

  #changeRound(): boolean {
    const { book } = this.minutes;
    // Line 55.
    if (book.frontier > this.#round) return this.#enter(book.frontier, book.frontierVotes());
    if (this.#round < 0) return this.#rule.candidate() !== undefined && this.#enter(0, []);
    // Not in the paper: a dead leader's round has no lock to spread, so its end need not wait for line 65.
    const nils = book.round(this.#round).precommit.agreeing(null, this.context.roster.quorum);
    return nils !== undefined && this.#leaderless && this.#enter(this.#round + 1, nils);
  }

  // Line 11.
  #enter(round: number, grounds: Vote[]): true {
    this.#started.clear();
    this.minutes.enter(round, grounds);
    return true;
  }

  // Lines 14 to 19.
  #lead(): boolean {
    const { roster, self, signer } = this.context;
    const { book } = this.minutes;
    const round = this.#round;
    if (leaderOf(roster, this.header.id, round) !== self || book.round(round).lead) return false;
    const polka = book.valid && book.valid.round < round ? book.valid : null;
    const reckoning = polka?.tally ?? this.#rule.candidate();
    if (!reckoning) return false;
    const tally = sealTally(reckoning);
    const fields = { proposal: this.header.id, round, tally: tally.digest, validRound: polka?.round ?? null };
    this.minutes.announce(`lead/${round}`, {
      leads: [{ statement: signer.sign('lead', fields), tally, polka }],
    });
    return true;
  }

  #prevote(): boolean {
    if (this.#step !== 'propose') return false;
    const { lead } = this.minutes.book.round(this.#round);
    if (!lead) return this.#leaderless && this.#vote('prevote', null);
    const stance = this.#stanceOn(lead);
    return stance !== 'wait' && this.#vote('prevote', stance === 'for' ? lead.tally.digest : null);
  }

  #stanceOn({ tally, polka }: Lead): 'for' | 'against' | 'wait' {
    const lock = this.lock();
    if (lock?.tally === tally.digest) return 'for';
    // Lines 28 to 32.
    if (polka) return !lock || lock.round <= polka.round ? 'for' : 'against';
    // Lines 22 to 26. The tally rule is tried again until the propose time-out.
    if (lock) return 'against';
    return this.#rule.allows(tally) ? 'for' : 'wait';
  }

  #precommit(): boolean {
    if (this.#step !== 'prevote') return false;
    const { book } = this.minutes;
    // Lines 36 to 41. The polka is stored with the lock: a lock that nobody can justify would block the vote.
    if (book.valid?.round === this.#round) {
      return this.#vote('precommit', book.valid.tally.digest, { polkas: [book.valid] });
    }
    // Line 44.
    const nils = book.round(this.#round).prevote.agreeing(null, this.context.roster.quorum);
    return nils !== undefined && this.#vote('precommit', null);
  }

  #vote(kind: Vote['kind'], tally: string | null, grounds: Partial<Bundle> = {}): true {
    const vote = this.context.signer.sign(kind, { proposal: this.header.id, round: this.#round, tally });
    this.minutes.announce(`${kind}/${this.#round}`, { votes: [vote] }, grounds);
    return true;
  }

  #startTimeouts(): void {
    const { quorum } = this.context.roster;
    const { prevote, precommit } = this.minutes.book.round(this.#round);
    // Lines 21 and 57.
    if (this.#step === 'propose') {
      this.#timeOut('propose', 1, () => this.#step === 'propose' && this.#vote('prevote', null));
    }
    // Lines 34 and 61.
    if (this.#step === 'prevote' && prevote.signers >= quorum) {
      this.#timeOut('prevote', 1, () => this.#step === 'prevote' && this.#vote('precommit', null));
    }
    // Lines 47 and 65. Twice as long, so that the last lock of a round reaches the next leader in time.
    if (precommit.signers >= quorum) {
      this.#timeOut('precommit', 2, () => this.#enter(this.#round + 1, precommit.all()));
    }
    // The paper leaves this to gossip. A round that decides at once never gets here.
    if (precommit.signers >= quorum || this.#round > 0) this.minutes.spreadValid();
  }

  #timeOut(step: Step, factor: number, alarm: () => void): void {
    if (this.#started.has(step)) return;
    this.#started.add(step);
    const round = this.#round;
    this.alarms.after(factor * (round + 1) * this.context.timeouts.roundMs, step, () => {
      if (this.#round === round) alarm();
    });
  }
}
