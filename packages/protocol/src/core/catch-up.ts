import { holds } from '../certificate.ts';
import type { MemberIndex } from '../roster/roster.ts';
import { MAX_LISTING, type MessageOf } from '../wire/message.ts';
import { isParty, type ProposalId } from '../wire/statement.ts';
import { sendCertificates, storedHeader } from './archive.ts';
import type { Context } from './context.ts';

const INVENTORY_PAGE = 128;

/**
 * Pulls the certificates that this peer missed. Each peer reads the others' lists of certificates in order, and
 * moves its cursor only past what it holds, so a liar stalls nothing but the reading of its own list.
 * Auditors read the agents' lists too: a recipient may be the only honest holder of a sentry certificate.
 */
export class CatchUp {
  /** The page that was last pulled from each peer. A page that stays incomplete waits for the next period. */
  readonly #pulled = new Map<MemberIndex, number>();

  constructor(private readonly context: Context) {}

  start(): void {
    this.context.after(this.context.timeouts.syncMs, 'sync', () => {
      for (const member of this.context.linked) this.ask(member);
      this.start();
    });
  }

  ask(member: MemberIndex): void {
    const { roster, self, ledger } = this.context;
    if (!roster.isAuditor(self) && !roster.isAuditor(member)) return;
    this.#pulled.delete(member);
    this.context.send(member, { kind: 'sync', after: ledger.cursor(member) });
  }

  onSync(from: MemberIndex, { after }: MessageOf<'sync'>): void {
    const { roster, ledger } = this.context;
    const page = ledger.certificatesAfter(after, INVENTORY_PAGE);
    const own = page.flatMap(({ proposal, path, parties }) =>
      path !== 'direct' && (roster.isAuditor(from) || parties.includes(from)) ? [{ proposal, path }] : [],
    );
    const upstream = roster.isAuditor(from)
      ? []
      : page.flatMap(({ proposal }) => this.#tainting(proposal, from));
    const listing = [...own, ...upstream].slice(0, MAX_LISTING);
    // A cursor beyond the end was made for a ledger that has since been replaced.
    const stale = page.length === 0 && after > 0 && ledger.certificatesAfter(after - 1, 1).length === 0;
    const next = stale ? 0 : (page.at(-1)?.position ?? after);
    this.context.send(from, {
      kind: 'inventory',
      after,
      next,
      more: page.length === INVENTORY_PAGE,
      listing,
    });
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

  /** If this is a revocation that taints something of the agent's, the certificates that show it so. */
  #tainting(proposal: ProposalId, agent: MemberIndex): MessageOf<'pull'>['listing'] {
    const { context } = this;
    if (context.ledger.proposal(proposal)?.state !== 'revoked') return [];
    const line = new Set([proposal]);
    for (const id of line)
      if (line.size < INVENTORY_PAGE) for (const child of context.children(id)) line.add(child);
    if (![...line].slice(1).some((id) => isParty(storedHeader(context, id), agent))) return [];
    return [...line].flatMap((id) => {
      const row = context.ledger.proposal(id);
      return (['sentry', 'pool'] as const).flatMap((path) =>
        row && holds(row, path) ? { proposal: id, path } : [],
      );
    });
  }
}
