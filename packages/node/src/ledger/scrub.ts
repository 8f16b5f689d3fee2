/** Removes what SQLite still holds of rows that were deleted. */
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './database.ts';

/** A checkpoint keeps writers out while it waits for readers, so it waits briefly and is tried again. */
const ATTEMPT_MS = 50;
const PATIENCE_MS = 5000;
/** Rewriting a file of this size takes no longer than one batch of the protocol. */
const SMALL_BYTES = 16 * 2 ** 20;

/** The log holds old versions of pages. Says whether it is empty now, which a reader's open transaction prevents. */
function emptyLog(connection: Connection): boolean {
  const [usualMs] = connection.column<number>('PRAGMA busy_timeout');
  connection.exec(`PRAGMA busy_timeout = ${ATTEMPT_MS}`);
  try {
    return connection.column('PRAGMA wal_checkpoint(TRUNCATE)')[0] === 0;
  } finally {
    connection.exec(`PRAGMA busy_timeout = ${usualMs}`);
  }
}

/** For a running peer, which must not stall. A log that cannot be emptied now is emptied by the next sweep. */
export function scrubBriefly(connection: Connection, hasDeleted: boolean): void {
  if (!emptyLog(connection) || !hasDeleted || statSync(connection.path).size > SMALL_BYTES) return;
  connection.exec('VACUUM');
  emptyLog(connection);
}

/** It rewrites the file, since `secure_delete` misses the copies that a row left behind as it moved between pages. */
export async function scrub(connection: Connection): Promise<void> {
  // First, or each attempt under a reader would add a copy of the whole file to the log.
  await awaitEmptyLog(connection);
  connection.exec('VACUUM');
  await awaitEmptyLog(connection);
}

async function awaitEmptyLog(connection: Connection): Promise<void> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; !emptyLog(connection); await sleep(2 * ATTEMPT_MS)) {
    if (Date.now() > deadlineMs)
      throw new Error('another process is in the middle of reading it, such as an export or a backup');
  }
}
