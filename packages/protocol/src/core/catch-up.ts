import { holds, NOTHING_HELD } from '../certificate.ts';
import type { MemberIndex } from '../roster/roster.ts';
import { MAX_LISTING, type MessageOf } from '../wire/message.ts';
import { sendCertificates } from './archive.ts';
import type { Context } from './context.ts';
import type { Listing } from './ledger.ts';
import { taintPaths } from './lineage.ts';

const INVENTORY_PAGE = 128;
/** If each peer asked every other in each period, the polls would grow as N² and outnumber the audits' messages. */
const POLLS_PER_PERIOD = 8;

type Items = MessageOf<'pull'>['listing'];

/**
 * Pulls the certificates that this peer missed. Each peer reads the others' lists of certificates in order, and
 * moves its cursor only past what it holds, so a liar stalls nothing but the reading of its own list.
 * Auditors read the agents' lists too: a recipient may be the only honest holder of a sentry certificate.
 */
export class CatchUp {
  /** The page that was last pulled from each peer. A page that stays incomplete waits for that peer's next turn. */
  readonly #pulled = new Map<MemberIndex, number>();
  #lastPolled: MemberIndex;

  constructor(private readonly context: Context) {
    // Each starts at its own place, so that they do not all ask the same few.
    this.#lastPolled = context.self;
  }

  start(): void {
    this.context.after(this.context.timeouts.syncMs, 'sync', () => {
      this.#poll();
      this.start();
    });
  }

  ask(member: MemberIndex): void {
    if (!this.#reads(member)) return;
    this.#pulled.delete(member);
    this.context.send(member, { kind: 'sync', after: this.context.ledger.cursor(member) });
  }

  onSync(from: MemberIndex, { after }: MessageOf<'sync'>): void {
    const { ledger } = this.context;
    const page = ledger.certificatesAfter(after, INVENTORY_PAGE);
    // A cursor beyond the end was made for a ledger that has since been replaced.
    const stale = page.length === 0 && after > 0 && ledger.certificatesAfter(after - 1, 1).length === 0;
    const listing: Items = [];
    let next = stale ? 0 : after;
    for (const stored of page) {
      const items = this.#itemsFor(from, stored).slice(0, MAX_LISTING);
      if (listing.length + items.length > MAX_LISTING) break;
      listing.push(...items);
      next = stored.position;
    }
    const more = page.length === INVENTORY_PAGE || page.some(({ position }) => position > next);
    this.context.send(from, { kind: 'inventory', after, next, more, listing });
  }

  onInventory(from: MemberIndex, { after, next, more, listing }: MessageOf<'inventory'>): void {
    const { context } = this;
    if (after !== context.ledger.cursor(from)) return;
    const missing = listing.filter(({ proposal, path }) => {
      const row = context.ledger.proposal(proposal);
      return !row || !holds(row, path);
    });
    if (missing.length === 0) {
      if (next !== after) context.store({ kind: 'cursor', member: from, position: next });
      if (more && next > after) context.send(from, { kind: 'sync', after: next });
    } else if (this.#pulled.get(from) !== after) {
      this.#pulled.set(from, after);
      context.send(from, { kind: 'pull', listing: missing });
      context.send(from, { kind: 'sync', after });
    }
  }

  onPull(from: MemberIndex, { listing }: MessageOf<'pull'>): void {
    for (const { proposal, path } of listing) sendCertificates(this.context, from, proposal, [path]);
  }

  #reads(member: MemberIndex): boolean {
    const { roster, self } = this.context;
    return roster.isAuditor(self) || roster.isAuditor(member);
  }

  /** Round the roster in order, so that links which come and go make nobody miss its turn. */
  #poll(): void {
    const { roster, linked } = this.context;
    const count = roster.members.length;
    const ring = roster.members.map(({ index }) => (this.#lastPolled + 1 + index) % count);
    const due = ring.filter((member) => linked.has(member) && this.#reads(member)).slice(0, POLLS_PER_PERIOD);
    for (const member of due) this.ask(member);
    this.#lastPolled = due.at(-1) ?? this.#lastPolled;
  }

  /** An auditor is shown everything. An agent is shown what it is party to, and the revocations that taint that. */
  #itemsFor(reader: MemberIndex, { proposal, path }: Listing): Items {
    const { roster, ledger } = this.context;
    if (path === 'direct') return [];
    if (roster.isAuditor(reader)) return [{ proposal, path }];
    const row = ledger.proposal(proposal);
    const upstream = (row?.state === 'revoked' ? taintPaths(ledger, proposal, reader) : []).flatMap((id) => {
      const held = ledger.proposal(id) ?? NOTHING_HELD;
      return (['sentry', 'pool'] as const)
        .filter((one) => holds(held, one))
        .map((one) => ({ proposal: id, path: one }));
    });
    return row?.parties.includes(reader) ? [{ proposal, path }, ...upstream] : upstream;
  }
}
