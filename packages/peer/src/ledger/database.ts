/** The ledger's file: how it is made and opened. */
import { existsSync } from 'node:fs';
import { InputError, messageOf } from '@venire/protocol/errors';
import Database from 'libsql';
import { migrate, schemaVersionOf } from './migrate.ts';
import { MIGRATIONS, SCHEMA_VERSION } from './schema.ts';

/** The `application_id` of an auditor's ledger in a backup: "VNRB". It may be read and filled, but not signed from. */
export const AUDITORS_COPY = 0x56_4e_52_42;

export type Value = string | number | Uint8Array | null;

/** libsql's connection, with statements prepared once and rows as arrays. */
export class Connection {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(readonly path: string) {
    this.#database = new Database(path);
    // FULL syncs each commit, which "store, then send" relies on.
    this.exec('PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL');
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#prepared(sql, false).run(values).changes;
  }

  rows<Row extends Value[]>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql, true).all(values) as Row[];
  }

  /** Twice as fast as `rows` for one. */
  row<Row extends Value[]>(sql: string, ...values: Value[]): Row | undefined {
    return this.#prepared(sql, true).get(values) as Row | undefined;
  }

  column<T extends Value>(sql: string, ...values: Value[]): T[] {
    return this.rows<[T]>(sql, ...values).map(([value]) => value);
  }

  /** After some errors SQLite has rolled back already. */
  rollBack(): void {
    if (this.#database.inTransaction) this.exec('ROLLBACK');
  }

  close(): void {
    this.#statements.clear();
    this.#database.close();
  }

  #prepared(sql: string, returnsRows: boolean): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      if (returnsRows) statement.raw();
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

/** As against a fault of the disk or the moment, which says nothing of the file. */
export const isDamage = (error: unknown): boolean =>
  !/^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY)/.test((error as { code?: string }).code ?? '');

export interface Owner {
  roster: string;
  peer: string;
}

export function createLedger(path: string, { roster, peer }: Owner): void {
  const database = new Database(path);
  // No statement is prepared, because libsql keeps the file open for as long as one is uncollected.
  const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  database.exec(`BEGIN; ${MIGRATIONS.map(({ sql }) => sql).join('')}
    INSERT INTO identity VALUES (${quoted(roster)}, ${quoted(peer)});
    PRAGMA user_version = ${SCHEMA_VERSION}; COMMIT; PRAGMA journal_mode = WAL`);
  database.close();
}

/** The file is missing, damaged or another's: the cases that a new one mends. */
export class LostLedgerError extends InputError {}

/** A peer never starts on an empty ledger by itself: having forgotten what it signed, it might sign twice. `check` is for the one that will sign. */
export function openLedger(path: string, owner: Owner, { check = false, ended = false } = {}): Connection {
  const remedy = `"venire ledger rebuild --peer ${owner.peer}" makes a new one from the auditors' ledgers.`;
  if (!existsSync(path)) throw new LostLedgerError(`The ledger ${path} is missing. ${remedy}`);
  let connection: Connection | undefined;
  try {
    connection = new Connection(path);
    const version = schemaVersionOf(connection);
    const [roster, peer] = connection.rows<[string, string]>('SELECT roster, peer FROM identity')[0] ?? [];
    if (roster !== owner.roster || peer !== owner.peer) {
      throw new LostLedgerError(
        `The ledger ${path} belongs to another peer or cluster. Put ${owner.peer}'s own back.`,
      );
    }
    // Nothing more is signed in an ended epoch, so a backup's copy will do for it.
    if (check && !ended && connection.column('PRAGMA application_id')[0] === AUDITORS_COPY) {
      throw new InputError(
        `The ledger ${path} is from a backup, and lacks what ${owner.peer} has signed since. Put the whole folder back with "venire restore --only ${owner.peer} --replace".`,
      );
    }
    const [finding] = check ? connection.column<string>('PRAGMA integrity_check(1)') : ['ok'];
    if (finding !== 'ok') throw new Error(finding?.split('\n').at(-1));
    if (version < SCHEMA_VERSION) migrate(connection);
    return connection;
  } catch (error) {
    connection?.close();
    if (error instanceof InputError) throw error;
    if (isDamage(error))
      throw new LostLedgerError(`The ledger ${path} is damaged (${messageOf(error)}). ${remedy}`);
    throw new InputError(
      `Cannot open the ledger ${path} (${messageOf(error)}). Check that its disk has room and is writable.`,
    );
  }
}
