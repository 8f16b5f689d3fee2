/** One proposal at one auditor. Messages only add to what is known; `advance` then does whatever has become due. */
import { type Body, readBody } from '../body.ts';
import { utf8 } from '../bytes.ts';
import type { Certificate } from '../certificate.ts';
import { holdHeader } from '../core/archive.ts';
import { type Context, fromLedger } from '../core/context.ts';
import type { ProposalRow } from '../core/ledger.ts';
import { Reasons } from '../core/reasons.ts';
import { TimerGroup } from '../core/timer-group.ts';
import type { Cause } from '../core/work.ts';
import type { Sign } from '../crypto/suite.ts';
import { drawMessage } from '../draw.ts';
import type { MemberIndex } from '../roster/roster.ts';
import { emptyBundle } from '../wire/bundle.ts';
import type { Header } from '../wire/statement.ts';
import type { Admission } from './admission.ts';
import { Agreement } from './agreement.ts';
import { BodySearch } from './body-search.ts';
import type { Faults } from './faults.ts';
import { Opinions } from './opinions.ts';
import { SentryDuty } from './sentry-duty.ts';
import { SLOT, type Slots } from './slots.ts';
import { VoteLog } from './vote-log.ts';

/** What all of an auditor's cases share. */
export interface AuditorDeps {
  context: Context;
  faults: Faults;
  admission: Admission;
  signShare: Sign;
}

type Summons = { cause: Cause; by?: MemberIndex };

export class AuditInstance {
  readonly reasons: Reasons;
  readonly opinions: Opinions;
  readonly sentry: SentryDuty;
  readonly minutes: VoteLog;
  /** The peer that last spoke of this proposal, and so the first to ask for its body. */
  informant: MemberIndex | undefined;
  readonly #context: Context;
  readonly #slots: Slots;
  readonly #alarms: TimerGroup;
  readonly #agreement: Agreement;
  readonly #search: BodySearch;
  readonly #heldSinceMs: number;
  /** It was opened on a commit that the ledger held already, which any message can bring about, any number of times. */
  readonly #reopened: boolean;
  #body: Body | undefined;
  /** A sentry certificate is held. */
  #cleared: boolean;
  #summons: Summons | undefined;
  #spotCheck: boolean;

  /** `settle` is called after each of the case's timers. */
  constructor(
    private readonly office: AuditorDeps,
    readonly header: Header,
    row: ProposalRow | undefined,
    slots: Slots,
    settle: () => void,
  ) {
    const { context, faults } = office;
    const body = row && context.ledger.body(header.id);
    this.#context = context;
    this.#body = body && fromLedger(() => readBody(context.roster, header, body));
    this.#cleared = row?.cleared ?? false;
    this.#reopened = this.#cleared;
    this.#heldSinceMs = row?.heldSinceMs ?? context.nowMs;
    this.#slots = slots;
    this.#search = new BodySearch(context, header);
    this.#alarms = new TimerGroup(context, settle);
    this.reasons = new Reasons(context, header.id);
    this.opinions = new Opinions(context, header, slots, this.reasons);
    this.sentry = new SentryDuty(context, header, this.#slots, this.opinions, this.reasons, faults);
    this.minutes = new VoteLog(context, header, this.#slots, this.reasons, faults);
    this.#agreement = new Agreement(context, header, this.minutes, this.#alarms);
    this.#alarms.repeat(() => this.repeat(context.otherAuditors));
    if (this.#admitted) this.#awaitCertificate();
    const due = slots.has(SLOT.spotCheck) && !slots.has(`${SLOT.opinion}pool`);
    this.#spotCheck = due && this.#ageMs <= context.timeouts.horizonMs;
    if (this.#spotCheck) office.admission.chargeReaudit(header.id, context.self);
  }

  get voting(): boolean {
    return this.#slots.has(SLOT.joined);
  }

  /** Nothing about it is stored or owed yet, so it may be forgotten. */
  get waiting(): boolean {
    return !this.#admitted && !this.#cleared && !this.voting;
  }

  /** Nothing is left to do. A later message opens the case again from the ledger. */
  get finished(): boolean {
    const { horizonMs } = this.#context.timeouts;
    if (this.waiting) return this.#ageMs > horizonMs;
    if (!this.#cleared) return false;
    if (!this.voting) return !this.#spotCheck || this.#ageMs > horizonMs;
    // A challenge at the horizon's edge may draw in one auditor and no other. That vote could never end.
    const stillborn = this.minutes.round < 0 && (!this.#overridden || !this.#body);
    return stillborn && this.#ageMs > 2 * horizonMs;
  }

  /** Says whether the body was new. */
  hold(body: Body): boolean {
    if (this.#body) return false;
    const { id } = this.header;
    if (!this.waiting) this.#context.store({ kind: 'body', proposal: id, bytes: body.bytes });
    const wanted = !this.waiting || ['now', 'soon'].includes(this.office.admission.consider(this.header));
    if (wanted) this.#body = body;
    return true;
  }

  summon(cause: Cause, by?: MemberIndex): void {
    this.#summons ??= { cause, by };
  }

  clear(certificate: Certificate & { path: 'sentry' }, spotCheck: boolean): void {
    if (this.waiting) this.#storeProposal();
    this.#cleared = true;
    // The certificate moves its producer's window while the vote goes on, so the vote must count elsewhere.
    if (this.voting) this.office.admission.chargeReaudit(this.header.id, this.header.signer);
    if (spotCheck && this.office.admission.admitReaudit(this.header.id, this.#context.self)) {
      this.#slots.fill(SLOT.spotCheck);
      this.#context.store({ kind: 'queued', queue: 'open', proposal: this.header.id });
      this.#spotCheck = true;
    }
    this.sentry.hear(certificate.draw, certificate.passes);
  }

  /** Returns the pool certificate once this auditor has decided. */
  advance(): Certificate | undefined {
    const admitting = this.waiting && this.#admit();
    this.#joinIfCalled();
    if (admitting) this.answerProducer();
    if (this.#body && this.#admitted && !this.#cleared && !this.voting) this.sentry.serve(this.#body);
    if (this.#body && this.#spotCheck && !this.voting) this.#checkOnTheSpot(this.#body);
    this.#joinIfCalled();
    if (this.#needsBody) this.#search.follow(this.informant, this.minutes.book.ballots.all());
    if (!this.voting) return undefined;

    if (this.#body) this.#castPoolBallot(this.#body);
    const certificate = this.#agreement.advance();
    this.minutes.flush();
    return certificate;
  }

  /** The share is the same each time, so it needs no slot. */
  answerProducer(): void {
    const { context, admission, signShare } = this.office;
    const { id: proposal, signer: producer } = this.header;
    if (this.#admitted && !this.voting) {
      context.send(producer, {
        kind: 'share',
        proposal,
        share: signShare(drawMessage(context.roster, proposal)),
      });
    } else if (this.waiting && admission.consider(this.header) === 'never') {
      context.send(producer, { kind: 'suspended', proposal });
    }
  }

  repeat(auditors: MemberIndex[]): void {
    const { header } = this;
    if (this.#needsBody) this.#search.ask([...auditors, header.signer]);
    if (this.voting) this.minutes.repeat(auditors);
  }

  close(): void {
    this.#alarms.stop();
    this.office.admission.endReaudit(this.header.id);
    if (this.voting) this.sentry.keepRecord();
    // Once for each certificate, or a faulty auditor could have another reason stored at every reopening.
    const certified = !this.#reopened || this.#context.decision(this.header.id)?.outcome;
    if (this.#body && !this.waiting && certified) this.reasons.storeHeard();
    // Only now, since another auditor's ballot often overtakes the dissent or challenge that caused it.
    const forcedBy = this.voting ? this.#grounds?.by : undefined;
    if (forcedBy !== undefined && !this.#slots.has(SLOT.forcedBy))
      this.#slots.fill(SLOT.forcedBy, utf8(`${forcedBy}`));
    if (!this.waiting) this.#context.store({ kind: 'dequeued', queue: 'open', proposal: this.header.id });
  }

  get #admitted(): boolean {
    return this.#slots.has(SLOT.admitted);
  }

  get #ageMs(): number {
    return this.#context.nowMs - this.#heldSinceMs;
  }

  /** An honest auditor is voting, so every local refusal gives way. */
  get #overridden(): boolean {
    return this.minutes.book.ballots.signers >= this.#context.roster.oneHonest;
  }

  /** The best reason known for a pool vote. */
  get #grounds(): Summons | undefined {
    const { objection } = this.sentry;
    if (this.#summons) return this.#summons;
    if (objection) return { cause: 'dissent', by: objection.signer };
    const [ballot] = this.minutes.book.ballots.all();
    return ballot && { cause: 'ballot', by: ballot.signer };
  }

  get #needsBody(): boolean {
    if (this.#body) return false;
    return this.waiting
      ? this.office.admission.consider(this.header) === 'now'
      : this.voting || this.#spotCheck;
  }

  #admit(): boolean {
    const { admission } = this.office;
    const { header } = this;
    if (!this.#body || admission.consider(header) !== 'now') return false;
    admission.admit(header);
    this.#storeProposal();
    this.#slots.fill(SLOT.admitted);
    this.#context.store({ kind: 'queued', queue: 'open', proposal: header.id });
    this.#awaitCertificate();
    this.#summonIfDue();
    return true;
  }

  /** These causes are nobody's doing, and so they take the place of any other. */
  #summonIfDue(): void {
    const { tier, signer } = this.header;
    if (tier === 'pool') this.#summons = { cause: 'tier' };
    else if (this.office.admission.standing(signer).onProbation) this.#summons = { cause: 'probation' };
  }

  /** A producer that dislikes its draw and walks away gets the whole pool. */
  #awaitCertificate(): void {
    const { sentryJudgeMs, marginMs } = this.#context.timeouts;
    this.#alarms.after(sentryJudgeMs + marginMs, 'patience', () => {
      if (!this.#cleared) this.summon('timeout');
    });
  }

  #storeProposal(): void {
    holdHeader(this.#context, this.header);
    if (this.#body) this.#context.store({ kind: 'body', proposal: this.header.id, bytes: this.#body.bytes });
  }

  /** One that is not heeded is forgotten. Challenges and ballots are repeated. */
  #heeds({ by = this.header.signer }: Summons): boolean {
    if (!this.#cleared) return this.#admitted;
    return (
      this.#ageMs <= this.#context.timeouts.horizonMs &&
      this.office.admission.admitReaudit(this.header.id, by)
    );
  }

  #joinIfCalled(): void {
    const context = this.#context;
    const summons = this.voting ? undefined : this.#grounds;
    if (!summons || !(this.#heeds(summons) || this.#overridden)) return;

    if (this.waiting) {
      this.#storeProposal();
      this.#summonIfDue();
    }
    this.#slots.fill(SLOT.joined);
    context.store({ kind: 'queued', queue: 'open', proposal: this.header.id });
    context.emit({ kind: 'joined', proposal: this.header.id, cause: summons.cause });
    // Passed on, so that an auditor that summons only some of the pool is the one that all of it blames.
    if (summons.cause === 'ballot')
      this.minutes.pass({ ballots: this.minutes.book.ballots.all().slice(0, 1) });
  }

  #checkOnTheSpot(body: Body): void {
    const opinion = this.opinions.obtain('pool', body, this.#context.self);
    if (opinion) this.#spotCheck = false;
    if (opinion?.verdict === 'dissent') this.summon('spot-check', this.#context.self);
  }

  #castPoolBallot(body: Body): void {
    const { self, signer } = this.#context;
    if (this.minutes.book.ballots.of(self)) return;
    const opinion = this.opinions.obtain('pool', body, this.#cleared ? this.#grounds?.by : undefined);
    if (!opinion) return;
    const { verdict, code, reason } = opinion;
    const ballot = signer.sign('pool-ballot', { proposal: this.header.id, verdict, code, reason });
    this.minutes.announce('ballot', { ballots: [ballot] });
    // Or a faulty auditor that is first with the certificate could keep the reasons from the producer.
    const reasons = verdict === 'dissent' && !this.#cleared ? this.reasons.of([ballot]) : [];
    if (reasons.length === 0) return;
    const { header } = this;
    const bundle = { ...emptyBundle(), ballots: [ballot] };
    this.#context.send(header.signer, { kind: 'vote', header, repeat: false, bundle, reasons });
  }
}
