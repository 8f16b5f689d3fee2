/** Creates and opens ledger files. */
import { existsSync, writeFileSync } from 'node:fs';
import { InputError, messageOf } from '@venire/protocol';
import { Connection, isDamage, withConnection } from './connection.ts';
import { migrate, schemaVersionOf } from './migrate.ts';
import { MIGRATIONS, SCHEMA_VERSION } from './schema.ts';
import { SqliteLedger } from './sqlite-ledger.ts';

/** The `application_id` of an auditor's ledger in a backup: "VNRB". It may be read and filled, but not signed from. */
export const AUDITORS_COPY = 0x56_4e_52_42;

export interface Owner {
  roster: string;
  peer: string;
}

/** The file is missing, damaged or another peer's, so a rebuild would mend it. */
export class LostLedgerError extends InputError {}

export function createLedger(path: string, { roster, peer }: Owner): void {
  // SQLite gives its log the mode of this file.
  writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  withConnection(path, (connection) => {
    connection.exec(`BEGIN; ${MIGRATIONS.map(({ sql }) => sql).join('')}`);
    connection.run('INSERT INTO identity VALUES (?, ?)', roster, peer);
    connection.exec(`PRAGMA user_version = ${SCHEMA_VERSION}; COMMIT; PRAGMA journal_mode = WAL`);
  });
}

/** Opens a ledger of any owner. `vet` may refuse the file before it is migrated. */
export function openAnyLedger(
  path: string,
  vet?: (connection: Connection, owner: Owner) => void,
): { ledger: SqliteLedger; owner: Owner } {
  const connection = new Connection(path);
  try {
    const version = schemaVersionOf(connection);
    const [roster = '', peer = ''] =
      connection.row<[string, string]>('SELECT roster, peer FROM identity') ?? [];
    vet?.(connection, { roster, peer });
    if (version < SCHEMA_VERSION) migrate(connection);
    return { ledger: new SqliteLedger(connection), owner: { roster, peer } };
  } catch (error) {
    connection.close();
    throw error;
  }
}

/**
 * It never creates the file, because a peer that has forgotten what it signed might sign twice.
 * Set `check` for a ledger that a peer will sign from.
 */
export function openLedger(
  path: string,
  owner: Owner,
  { check = false, ended = false, readOnly = false } = {},
): SqliteLedger {
  const remedy = `"venire ledger rebuild --peer ${owner.peer}" makes a new one from the auditors' ledgers.`;
  if (!existsSync(path)) throw new LostLedgerError(`The ledger ${path} is missing. ${remedy}`);
  try {
    const { ledger } = openAnyLedger(path, (connection, { roster, peer }) => {
      if (roster !== owner.roster || peer !== owner.peer) {
        throw new LostLedgerError(
          `The ledger ${path} belongs to another peer or cluster. Put ${owner.peer}'s own back.`,
        );
      }
      // Nothing more is signed in an ended epoch, so a backup's copy will do for it.
      if (check && !ended && connection.value('PRAGMA application_id') === AUDITORS_COPY) {
        throw new InputError(
          `The ledger ${path} is from a backup, and lacks what ${owner.peer} has signed since. Put the whole folder back with "venire restore --only ${owner.peer} --replace".`,
        );
      }
      const finding = check ? connection.value<string>('PRAGMA integrity_check(1)') : 'ok';
      if (finding !== 'ok') throw new Error(finding?.split('\n').at(-1));
    });
    // A prune holds the write lock while it rewrites the file, and a peer that gave up waiting would stop.
    if (check) ledger.connection.exec('PRAGMA busy_timeout = 600000');
    if (readOnly) ledger.connection.exec('PRAGMA query_only = ON');
    return ledger;
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (isDamage(error))
      throw new LostLedgerError(`The ledger ${path} is damaged (${messageOf(error)}). ${remedy}`);
    throw new InputError(
      `Cannot open the ledger ${path} (${messageOf(error)}). Check that its disk has room and is writable.`,
    );
  }
}
