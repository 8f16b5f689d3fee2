import { sendCertificates, storedHeader } from '../core/archive.ts';
import type { CoreDeps } from '../core/context.ts';
import { Role } from '../core/role.ts';
import type { AgentInput, AuditorInput } from '../core/work.ts';
import { assert, demand, Refusal } from '../errors.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { AgentSpec } from '../roster/spec.ts';
import { ballotsOf } from '../wire/bundle.ts';
import type { Message, MessageOf } from '../wire/message.ts';
import type { Header } from '../wire/statement.ts';
import { Admission } from './admission.ts';
import type { AuditInstance } from './audit-instance.ts';
import { Faults } from './faults.ts';
import { InstanceTable } from './instance-table.ts';

/** An auditor's core. It routes each message to its proposal's case. */
export class Auditor extends Role {
  readonly #faults: Faults;
  readonly #admission: Admission;
  readonly #docket: InstanceTable;

  constructor(equipment: CoreDeps, secretShare: Uint8Array) {
    super(equipment);
    const { context } = this;
    const faults = new Faults(context, (accused) => this.#docket.suspects.suspect(accused));
    const signShare = context.roster.suite.shareSigner(secretShare);
    this.#faults = faults;
    this.#admission = new Admission(context, faults);
    this.#docket = new InstanceTable({ context, faults, admission: this.#admission, signShare }, secretShare);
  }

  /** What the next epoch's roster should say of an agent. */
  standingOf(agent: MemberIndex): AgentSpec['standing'] {
    return this.#admission.standing(agent).carriedOver;
  }

  protected start(): void {
    const { context } = this;
    for (const id of context.ledger.queue('open'))
      this.#update(storedHeader(context, id), context.self, () => {});
    for (const accused of this.#faults.proved) this.#docket.suspects.suspect(accused);
  }

  protected linkChanged(member: MemberIndex, up: boolean): void {
    if (!this.context.roster.isAuditor(member)) return;
    if (up) this.#faults.tell(member);
    for (const current of this.#docket.all()) {
      if (up) current.repeat([member]);
      else this.#docket.advance(current);
    }
  }

  protected resume(): void {
    for (const current of this.#docket.all()) this.#docket.advance(current);
  }

  protected handle(input: AuditorInput | AgentInput): void {
    assert(input.kind === 'judged', `an auditor is not given ${input.kind}`);
    const current = this.#docket.get(input.proposal);
    if (!current) return;
    current.opinions.answer(input.stage, input.opinion);
    this.#docket.advance(current);
  }

  protected receive(from: MemberIndex, message: Message): void {
    switch (message.kind) {
      case 'proposal':
        this.#onProposal(from, message);
        break;
      case 'draw':
        this.#onDraw(from, message);
        break;
      case 'challenge':
        this.#onChallenge(from, message);
        break;
      case 'vote':
        this.#onVote(from, message);
        break;
      case 'certificate':
        demand(this.#docket.record(message.certificate, from, message.reasons), 'replayed');
        break;
      case 'fault':
        this.#faults.learn(message.proof);
        break;
      case 'fetch':
        this.#onFetch(from, message);
        break;
      case 'resume':
        this.#onResume(from, message);
        break;
      default:
        throw new Refusal('wrong-role');
    }
  }

  /** Says whether there was a case to update. */
  #update(header: Header, from: MemberIndex, learn: (current: AuditInstance) => void): boolean {
    const current = this.#docket.open(header, from);
    if (!current) return false;
    current.informant = from;
    learn(current);
    this.#docket.advance(current);
    return true;
  }

  #onProposal(from: MemberIndex, { header, body }: MessageOf<'proposal'>): void {
    const { context } = this;
    const decided = (context.ledger.proposal(header.id)?.state ?? 'open') !== 'open';
    let news = false;
    this.#update(header, from, (current) => {
      news = body !== null && current.hold(body);
      if (from === header.signer && !decided) current.answerProducer();
    });
    if (from === header.signer && decided) sendCertificates(context, from, header.id, ['pool', 'sentry']);
    demand(news || !body, 'replayed');
  }

  #onDraw(from: MemberIndex, { header, draw, ballot, reasons }: MessageOf<'draw'>): void {
    const ballots = ballot ? [ballot] : [];
    this.#update(header, from, (current) => {
      current.reasons.hear(ballots, reasons);
      current.sentry.hear(draw, ballots);
      if (from === header.signer && !ballot) current.sentry.repeat();
    });
  }

  #onChallenge(from: MemberIndex, { header, challenge }: MessageOf<'challenge'>): void {
    const open = this.#update(header, from, (current) => current.summon('challenge', challenge.signer));
    if (!open) sendCertificates(this.context, from, header.id, ['pool']);
  }

  #onVote(from: MemberIndex, { header, bundle, repeat, reasons }: MessageOf<'vote'>): void {
    demand(this.context.roster.isAuditor(from), 'wrong-role');
    const open = this.#update(header, from, (current) => {
      current.reasons.hear(ballotsOf(bundle), reasons);
      current.minutes.hear(bundle);
    });
    if (open) return;
    // The last votes of a round that went well are merely late. Their senders need nothing.
    const stuck = repeat || bundle.votes.some(({ round }) => round > 0);
    if (stuck) sendCertificates(this.context, from, header.id, ['pool']);
  }

  #onFetch(from: MemberIndex, { proposal }: MessageOf<'fetch'>): void {
    const { context } = this;
    demand(context.roster.isAuditor(from), 'wrong-role');
    const bytes = context.ledger.body(proposal);
    if (bytes)
      context.send(from, { kind: 'proposal', header: storedHeader(context, proposal), body: { bytes } });
  }

  #onResume(from: MemberIndex, { above }: MessageOf<'resume'>): void {
    const { roster, ledger } = this.context;
    demand(roster.isAgent(from), 'wrong-role');
    const { window } = roster.policy;
    const highest = ledger.highestNumber(from);
    const rows = ledger.numbered(from, Math.max(above, highest - window) + 1, highest).slice(-window);
    this.context.send(from, { kind: 'resumed', headers: rows.map(({ header }) => ({ bytes: header })) });
  }
}
