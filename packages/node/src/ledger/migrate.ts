/** Brings an older ledger up to this release's schema. */
import { dirname } from 'node:path';
import { InputError } from '@venire/protocol';
import { readHeartbeat } from '../home/heartbeat.ts';
import type { Connection } from './connection.ts';
import { MIGRATIONS, type Migration, SCHEMA_VERSION } from './schema.ts';

/** Refuses a newer schema, whose rules this release might break without knowing. */
export function schemaVersionOf(connection: Connection, newest = SCHEMA_VERSION): number {
  const version = connection.value<number>('PRAGMA user_version') ?? 0;
  if (version <= newest) return version;
  throw new InputError(
    `The ledger ${connection.path} has schema version ${version}. Upgrade Venire to read it: this release knows versions up to ${newest}. Do not replace the file with an older copy.`,
  );
}

/** All steps and the new version number are one transaction, so a crash leaves the old version whole. */
export function migrate(connection: Connection, migrations: Migration[] = MIGRATIONS): void {
  connection.exec('BEGIN IMMEDIATE');
  try {
    // Read under the write lock, since another opener may have been first.
    const due = migrations.slice(schemaVersionOf(connection, migrations.length));
    if (due.length > 0) refuseUnderRunningPeer(connection.path);
    for (const { sql, backfill } of due) {
      connection.exec(sql);
      backfill?.(connection);
    }
    connection.exec(`PRAGMA user_version = ${migrations.length}; COMMIT`);
  } catch (error) {
    connection.rollBack();
    throw error;
  }
}

/** A peer migrates as it starts, so one that runs on an old schema is an old release. Its next write would fail. */
function refuseUnderRunningPeer(path: string): void {
  // No peer runs on a file that `ledger rebuild` has set aside under another ending.
  const holder = path.endsWith('.db') && readHeartbeat(dirname(path));
  if (!holder || holder.pid === process.pid) return;
  throw new InputError(
    `The ledger ${path} has an older schema, and process ${holder.pid} is using it. Run "venire restart", or restart that process with this release, and try again.`,
  );
}
