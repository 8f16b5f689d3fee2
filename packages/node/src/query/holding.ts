/** All that one peer holds about one proposal, but for its body. */
import { SLOT, toBase64 } from '@venire/protocol';
import type { EpochLedger, LedgerReader } from './ledger-reader.ts';
import { type Holding, PAGE_ROWS } from './routes.ts';
import { hasBody, rowsOf } from './rows.ts';

/** An auditor's own pool ballot. Its other votes say nothing of the output, and can be many. */
export const BALLOT_SLOT = `${SLOT.vote}ballot`;

type Stored = [bytes: Uint8Array, atMs: number | null];

function descendantsOf({ ledger }: EpochLedger, id: string): string[] {
  const sql = `SELECT child FROM parents WHERE parent = ? LIMIT ${PAGE_ROWS + 1}`;
  // A set's iterator also visits what is added on the way.
  const reached = new Set([id]);
  for (const parent of reached) {
    if (reached.size > PAGE_ROWS + 1) break;
    for (const child of ledger.connection.column<string>(sql, parent)) reached.add(child);
  }
  return [...reached].slice(1);
}

export async function holdingOf(shelf: LedgerReader, id: string): Promise<Holding | null> {
  for (const volume of shelf.newestFirst()) {
    const { epoch, ledger, decoder } = volume;
    const row = ledger.proposal(id);
    if (!row) continue;
    const certificates = ledger.connection.rows<Stored>(
      'SELECT bytes, at_ms FROM certificates WHERE proposal = ?',
      id,
    );
    const facts = ledger.connection.rows<[string, ...Stored]>(
      'SELECT slot, bytes, at_ms FROM facts WHERE proposal = ? AND (slot NOT LIKE ? OR slot = ?)',
      ...[id, `${SLOT.vote}%`, BALLOT_SLOT],
    );
    const descendants = descendantsOf(volume, id);
    return {
      ...{ epoch, header: toBase64(row.header), heldSinceMs: row.heldSinceMs, tainted: row.tainted },
      hasBody: hasBody(volume, id),
      certificates: certificates.map(([bytes, atMs]) => ({ bytes: toBase64(bytes), atMs })),
      facts: facts.map(([slot, bytes, atMs]) => ({ slot, bytes: toBase64(bytes), atMs })),
      reasons: ledger.reasons(id).map(toBase64),
      parents: await rowsOf(volume, decoder.statement(row.header, 'header').parents),
      descendants: await rowsOf(volume, descendants.slice(0, PAGE_ROWS)),
      moreDescendants: descendants.length > PAGE_ROWS,
    };
  }
  return null;
}
