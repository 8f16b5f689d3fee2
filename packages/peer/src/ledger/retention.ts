/** Deletes old bodies. Certificates verify without them, and stay for ever. */
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@venire/protocol/errors';
import type { Host } from '../host.ts';
import { periodMs, settingOf } from '../monitor/settings.ts';
import type { SqliteLedger } from './sqlite-ledger.ts';

/** Each batch holds the event loop and the write lock, and overwrites what it deletes. */
const BATCH = 64;
const PAUSE_MS = 50;
const FIRST_SWEEP_MS = 10_000;
const SWEEP_MS = 60_000;
/** The protocol needs a body for hours. People ask why an output was blocked for much longer. */
const DEFAULT_KEEP = '30d';

export interface PruneOptions {
  /** The ledger's epoch is over, so its open votes will never end. Its deliveries and unread messages still count. */
  ended?: boolean;
}

interface Batch {
  pruned: number;
  /** Where the next batch starts, unless this was the last. */
  next: number | undefined;
}

/** Bodies stand in order of arrival, so a sweep ends at the first batch of young ones, however many are kept. */
function pruneBatch(
  { connection }: SqliteLedger,
  heldBeforeMs: number,
  after: number,
  ended: boolean,
): Batch {
  const queued = 'EXISTS (SELECT 1 FROM queues WHERE proposal = p.id';
  const awaited = ended
    ? `${queued} AND queue NOT IN ('open', 'challenges'))`
    : `${queued}) OR p.state = 'open'`;
  const sql = `SELECT b.rowid, p.held_since_ms < ?, ${awaited} FROM bodies b CROSS JOIN proposals p ON p.id = b.proposal
    WHERE b.rowid > ? ORDER BY b.rowid LIMIT ${BATCH}`;
  connection.exec('PRAGMA secure_delete = ON; BEGIN IMMEDIATE');
  try {
    const rows = connection.rows<[rowid: number, old: number, awaited: number]>(sql, heldBeforeMs, after);
    const needless = rows.filter(([, old, awaited]) => old && !awaited);
    for (const [rowid] of needless) connection.run('DELETE FROM bodies WHERE rowid = ?', rowid);
    connection.exec('COMMIT');
    const more = rows.length === BATCH && rows.some(([, old]) => old);
    return { pruned: needless.length, next: more ? rows.at(-1)?.[0] : undefined };
  } finally {
    connection.rollBack();
  }
}

/** Keeps any body that a vote, a delivery or a reader still waits for. Returns how many went. */
export function pruneBodies(
  ledger: SqliteLedger,
  heldBeforeMs: number,
  { ended = false }: PruneOptions = {},
): number {
  let pruned = 0;
  for (let after: number | undefined = 0; after !== undefined; ) {
    const batch = pruneBatch(ledger, heldBeforeMs, after, ended);
    pruned += batch.pruned;
    after = batch.next;
  }
  return pruned;
}

/** The setting is read anew each time, so that a change needs no restart. One that cannot be read deletes nothing. */
export async function sweep(host: Host): Promise<number> {
  const keepMs = periodMs(settingOf(host.home.dir, 'keepBodies') ?? DEFAULT_KEEP);
  let pruned = 0;
  if (keepMs === Number.POSITIVE_INFINITY) return pruned;
  for (const epoch of [...host.archive.epochs, host.home.roster.terms.epoch]) {
    const { horizonMs } = host.home.chain.at(epoch).policy.timeouts;
    const heldBeforeMs = Date.now() - Math.max(keepMs, 2 * horizonMs);
    for (let after: number | undefined = 0; after !== undefined && host.running; ) {
      // The epoch may end between two batches.
      const ended = epoch < host.home.roster.terms.epoch;
      const batch = pruneBatch(ended ? host.archive.ledger(epoch) : host.ledger, heldBeforeMs, after, ended);
      pruned += batch.pruned;
      after = batch.next;
      await sleep(PAUSE_MS);
    }
  }
  return pruned;
}

/** Sweeps until the peer stops. */
export function retain(host: Host): void {
  let next = setTimeout(run, FIRST_SWEEP_MS).unref();
  void host.stopped.then(() => clearTimeout(next));

  async function run(): Promise<void> {
    try {
      const pruned = host.running ? await sweep(host) : 0;
      if (pruned > 0) host.emit('notice', `Deleted ${pruned} old bodies. Their certificates are kept`);
    } catch (error) {
      host.emit('notice', `Old bodies cannot be deleted now: ${messageOf(error)}`);
    }
    if (host.running) next = setTimeout(run, SWEEP_MS).unref();
  }
}
