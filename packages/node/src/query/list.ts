/** Lists and searches. Each statement reads a bounded number of rows, however large the ledger is. */
import type { Value } from '../ledger/database.ts';
import { type EpochLedger, type LedgerReader, lastPosition } from './ledger-reader.ts';
import { pace } from './pace.ts';
import { type ListRequest, PAGE_ROWS, type Place, type QueryRow } from './routes.ts';
import { rowsOf } from './rows.ts';

/** Filters have no index, which would slow every write. They read a stretch at a time, and only so far for one page. */
export const STRETCH_ROWS = 2000;
const MAX_STRETCHES = 64;

/** Fewer digits than this would match by chance, and would make the search sort much of the ledger. */
const ID_START = /^[0-9a-f]{4,64}$/i;

type Hit = [position: number, id: string];

function hits({ ledger }: EpochLedger, before: number, condition: string, ...values: Value[]): Hit[] {
  const sql = `SELECT position, id FROM proposals WHERE ${condition} ORDER BY position DESC LIMIT ${PAGE_ROWS + 1}`;
  return ledger.connection.rows<Hit>(sql, ...values, before);
}

function search(volume: EpochLedger, sought: string, before: number): Hit[] {
  const start = sought.toLowerCase();
  const found = [
    // The plus keeps SQLite from walking the table in order of position, in place of using the index of ids.
    ...(ID_START.test(sought)
      ? hits(volume, before, 'id >= ? AND id < ? AND +position < ?', start, `${start}g`)
      : []),
    ...hits(volume, before, 'run = ? AND position < ?', sought),
    ...hits(volume, before, 'step = ? AND position < ?', sought),
  ];
  return [...new Map(found)].sort(([a], [b]) => b - a);
}

/** Nothing if no proposal of this epoch can match. */
function conditionOf({ ended, decoder }: EpochLedger, { state, agent }: ListRequest): string | undefined {
  const producer = agent === undefined ? undefined : decoder.roster.named(agent);
  if (agent !== undefined && !producer) return undefined;
  if (state === (ended ? 'open' : 'expired')) return undefined;
  const conditions = {
    open: `state = 'open'`,
    expired: `state = 'open'`,
    committed: `state = 'committed'`,
    rejected: `state = 'rejected'`,
    revoked: `state = 'revoked'`,
    inconclusive: `state = 'inconclusive'`,
    blocked: ended ? `state != 'committed'` : `state NOT IN ('committed', 'open')`,
    tainted: 'tainted',
  };
  return `${state ? conditions[state] : 'TRUE'} AND ${producer ? `+producer = ${producer.index}` : 'TRUE'}`;
}

/** Each step gives its hits, and the position below which it has not looked. */
function* steps(volume: EpochLedger, request: ListRequest, before: number): Iterable<[Hit[], number]> {
  if (request.sought !== undefined) {
    yield [search(volume, request.sought, before), 0];
    return;
  }
  const condition = conditionOf(volume, request);
  for (let end = before; condition && end > 1; end -= STRETCH_ROWS) {
    const start = Math.max(0, end - STRETCH_ROWS);
    yield [hits(volume, end, `${condition} AND position >= ? AND position < ?`, start), start];
  }
}

export async function list(
  shelf: LedgerReader,
  request: ListRequest,
): Promise<{ rows: QueryRow[]; older: Place | null }> {
  const { before, sought } = request;
  const rows: QueryRow[] = [];
  const turn = pace();
  let stretches = 0;
  for (const volume of shelf.newestFirst(before?.epoch)) {
    const { epoch } = volume;
    const end = Math.min(lastPosition(volume) + 1, before?.epoch === epoch ? before.position : Infinity);
    for (const [found, reached] of steps(volume, request, end)) {
      const room = PAGE_ROWS - rows.length;
      rows.push(
        ...(await rowsOf(
          volume,
          found.slice(0, room).map(([, id]) => id),
        )),
      );
      const next = found[room];
      if (next) return { rows, older: { epoch, position: next[0] + 1 } };
      if (sought === undefined && ++stretches >= MAX_STRETCHES)
        return { rows, older: { epoch, position: reached } };
      await turn();
    }
  }
  return { rows, older: null };
}
