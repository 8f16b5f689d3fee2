import { digest, fromHex } from '../bytes.ts';
import { ballotsIn, type Certificate } from '../certificate.ts';
import { recordCertificate } from '../core/archive.ts';
import type { Reason } from '../reason.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { Header, ProposalId } from '../wire/statement.ts';
import { AuditInstance, type AuditorDeps } from './audit-instance.ts';
import { SLOT, Slots } from './slots.ts';
import { SuspectCommits } from './suspect-commits.ts';

/** The cases that an auditor has in memory. Everything else is in the ledger. */
export class InstanceTable {
  readonly suspects: SuspectCommits;
  readonly #cases = new Map<ProposalId, AuditInstance>();
  /** Cases that are not admitted, oldest first, with the peer that brought each. */
  readonly #waiting = new Map<AuditInstance, MemberIndex>();

  /** `secret` makes the choice of spot checks private. */
  constructor(
    private readonly office: AuditorDeps,
    private readonly secret: Uint8Array,
  ) {
    this.suspects = new SuspectCommits(office.context, office.admission, (header, suspect) => {
      const current = this.open(header, office.context.self);
      current?.summon('suspect-pass', suspect);
      if (current) this.advance(current);
    });
  }

  get(id: ProposalId): AuditInstance | undefined {
    return this.#cases.get(id);
  }

  all(): AuditInstance[] {
    return [...this.#cases.values()];
  }

  /** Gives nothing once the pool has decided, or if this auditor is recused. The caller must `advance` the case. */
  open(header: Header, sponsor: MemberIndex): AuditInstance | undefined {
    const live = this.#cases.get(header.id);
    if (live) return live;
    const { context } = this.office;
    const row = context.ledger.proposal(header.id);
    if (row?.outcome) return undefined;
    const slots = new Slots(context, header.id, row ? context.ledger.facts(header.id) : new Map());
    if (slots.has(SLOT.recused)) return undefined;

    const opened: AuditInstance = new AuditInstance(this.office, header, row, slots, () =>
      this.advance(opened),
    );
    if (!row) {
      const unstored = [...this.#waiting.keys()].map((other) => other.header);
      this.office.admission.checkNumber(header, unstored);
      this.#makeRoom(sponsor);
      this.#waiting.set(opened, sponsor);
    }
    this.#cases.set(header.id, opened);
    return opened;
  }

  advance(current: AuditInstance): void {
    if (!this.#cases.has(current.header.id)) return;
    const certificate = current.advance();
    if (!current.waiting) this.#waiting.delete(current);
    if (certificate) this.record(certificate, this.office.context.self);
    else if (current.finished) this.#close(current);
  }

  /** Says whether the certificate was new. */
  record(certificate: Certificate, from: MemberIndex, reasons: Reason[] = []): boolean {
    const { context, admission } = this.office;
    const { header } = certificate;
    const current = this.open(header, from);
    current?.reasons.hear(ballotsIn(certificate), reasons);
    const decision = recordCertificate(context, certificate);
    if (!decision) {
      if (current) this.advance(current);
      return false;
    }
    admission.standing(header.signer).observe({ ...decision, number: header.number ?? 0 });

    if (current && certificate.path === 'sentry') {
      current.clear(certificate, this.#isSpotCheck(header.id));
      this.advance(current);
      const suspect = certificate.passes.find(({ signer }) => this.office.faults.has(signer));
      if (suspect) this.suspects.add(suspect.signer, header.id);
    } else if (current) {
      if (current.voting) {
        const held = current.reasons.of(ballotsIn(certificate));
        context.send(header.signer, { kind: 'certificate', certificate, reasons: held });
        context.send(header.recipients, { kind: 'certificate', certificate });
      }
      this.#close(current);
    }
    // The window has moved.
    for (const other of [...this.#waiting.keys()])
      if (other.header.signer === header.signer) this.advance(other);
    return true;
  }

  #isSpotCheck(id: ProposalId): boolean {
    const lot = Number.parseInt(digest('spot-check', this.secret, fromHex(id)).slice(0, 12), 16);
    return lot % 1_000_000 < this.office.context.roster.policy.spotChecksPerMillion;
  }

  /** A faulty producer can sign any number of headers. Each peer's pile up apart, so that they push out only its own. */
  #makeRoom(sponsor: MemberIndex): void {
    const own = [...this.#waiting].filter(([, other]) => other === sponsor);
    const oldest = own[0]?.[0];
    if (oldest && own.length >= 2 * this.office.context.roster.policy.window) this.#close(oldest);
  }

  #close(current: AuditInstance): void {
    current.close();
    this.#cases.delete(current.header.id);
    this.#waiting.delete(current);
  }
}
