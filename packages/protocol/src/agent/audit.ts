import { SLOT } from '../auditor/slots.ts';
import { type Certificate, certify } from '../certificate.ts';
import { Alarms } from '../core/alarms.ts';
import type { Context } from '../core/context.ts';
import type { Ticket } from '../core/work.ts';
import { type Draw, drawMessage } from '../draw.ts';
import { attempt, Refusal } from '../errors.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { Header, SentryBallot } from '../wire/statement.ts';

/** One open proposal at its producer: shares in, draw out, ballots in. */
export class Audit {
  readonly startedAtMs: number;
  /** The auditors that say its producer is suspended. */
  readonly refusers = new Set<MemberIndex>();
  draw: Draw | undefined;
  readonly #ballots = new Map<MemberIndex, SentryBallot>();
  readonly #shares = new Map<MemberIndex, Uint8Array>();
  readonly #liars = new Set<MemberIndex>();
  readonly #alarms: Alarms;
  #challenged = false;

  /** A proposal from before a restart has no ticket. */
  constructor(
    private readonly context: Context,
    readonly header: Header,
    public ticket?: Ticket,
  ) {
    this.startedAtMs = context.nowMs;
    this.#alarms = new Alarms(context);
    this.#alarms.repeat(() => this.repeat(context.roster.auditors));
  }

  get ballots(): SentryBallot[] {
    return this.draw?.sentries.flatMap((sentry) => this.#ballots.get(sentry) ?? []) ?? [];
  }

  onShare(auditor: MemberIndex, share: Uint8Array): void {
    if (this.draw || this.#liars.has(auditor) || this.#shares.has(auditor)) return;
    this.#shares.set(auditor, share);
    if (this.#shares.size >= this.context.roster.quorum) this.#combine();
  }

  /** Returns the sentry certificate once every sentry has passed. */
  onBallot(draw: Draw, ballot: SentryBallot): Certificate | undefined {
    this.draw = draw;
    if (!this.#ballots.has(ballot.signer)) this.#ballots.set(ballot.signer, ballot);
    const passes = this.ballots.filter(({ verdict }) => verdict === 'pass');
    if (passes.length < draw.sentries.length) return undefined;
    return certify({ path: 'sentry', header: this.header, draw, passes });
  }

  /** So a dead sentry costs a pool vote, and no time-out. */
  challengeIfSentryGone(): void {
    if (this.#challenged || this.#silentSentries.every((sentry) => this.context.linked.has(sentry))) return;
    this.#challenged = true;
    this.#sendChallenge(this.context.roster.auditors);
  }

  repeat(auditors: MemberIndex[]): void {
    const { context, header, draw } = this;
    // Without the body: an auditor that lacks it asks, and one that is only slow is not buried in copies.
    context.send(auditors, { kind: 'proposal', header, body: null });
    if (this.#challenged) this.#sendChallenge(auditors);
    if (!draw) return;
    // A faulty sentry may have told only the producer of its objection.
    const ballot = this.ballots.find(({ verdict }) => verdict !== 'pass') ?? null;
    const to = ballot ? auditors : this.#silentSentries.filter((sentry) => auditors.includes(sentry));
    context.send(to, { kind: 'draw', header, draw, ballot });
  }

  close(certificate: Certificate): void {
    const { context } = this;
    const proposal = this.header.id;
    this.#alarms.stop();
    context.store({ kind: 'dequeued', queue: 'open', proposal });
    if (certificate.path !== 'pool' || !this.draw) return;
    context.store({ kind: 'fact', proposal, slot: SLOT.draw, bytes: this.draw.bytes });
    for (const { signer, bytes } of this.ballots) {
      context.store({ kind: 'fact', proposal, slot: SLOT.sentryBallot + signer, bytes });
    }
  }

  get #silentSentries(): MemberIndex[] {
    return this.draw?.sentries.filter((sentry) => !this.#ballots.has(sentry)) ?? [];
  }

  /** One pairing check in the usual case. Single shares are checked only when that fails. */
  #combine(): void {
    const { context, header } = this;
    const bytes = context.roster.suite.combine(this.#shares);
    const draw = bytes && attempt(() => context.verifier.draw(header.id, bytes));
    if (!draw || draw instanceof Refusal) {
      this.#discardBadShares();
      return;
    }
    this.draw = draw;
    context.emit({ kind: 'drawn', proposal: header.id, sentries: draw.sentries });
    context.send(draw.sentries, { kind: 'draw', header, draw, ballot: null });
    this.challengeIfSentryGone();
  }

  #discardBadShares(): void {
    const { context } = this;
    const message = drawMessage(context.roster, this.header.id);
    for (const [auditor, share] of this.#shares) {
      if (context.roster.shareVerifier(auditor)(message, share)) continue;
      this.#shares.delete(auditor);
      this.#liars.add(auditor);
      context.drop(auditor, 'bad-share');
    }
  }

  #sendChallenge(auditors: MemberIndex[]): void {
    const { context, header } = this;
    const challenge = context.signer.sign('challenge', { proposal: header.id });
    context.send(auditors, { kind: 'challenge', header, challenge });
  }
}
