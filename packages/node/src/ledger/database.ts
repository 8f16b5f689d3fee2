/** The ledger's file: how it is made and opened. */
import { existsSync, writeFileSync } from 'node:fs';
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite';
import { InputError, messageOf } from '@venire/protocol';
import { migrate, schemaVersionOf } from './migrate.ts';
import { MIGRATIONS, SCHEMA_VERSION } from './schema.ts';

/** The `application_id` of an auditor's ledger in a backup: "VNRB". It may be read and filled, but not signed from. */
export const AUDITORS_COPY = 0x56_4e_52_42;

export type Value = string | number | Uint8Array | null;

/** The binding cuts a string at its first NUL, which would make two runs or steps look alike. */
const uncut = (value: Value): Value => (typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value);

/** A connection to SQLite, with statements prepared once and rows as arrays. */
export class Connection {
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(readonly path: string) {
    this.#database = new DatabaseSync(path, { returnArrays: true, timeout: 30_000 });
    try {
      // FULL syncs each commit, which "store, then send" relies on. What is deleted or moved is overwritten.
      this.exec('PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    } catch (error) {
      this.close();
      throw error;
    }
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#prepared(sql).run(...values.map(uncut)).changes);
  }

  rows<Row extends Value[]>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).all(...values.map(uncut)) as Row[];
  }

  row<Row extends Value[]>(sql: string, ...values: Value[]): Row | undefined {
    return this.#prepared(sql).get(...values.map(uncut)) as Row | undefined;
  }

  column<T extends Value>(sql: string, ...values: Value[]): T[] {
    return this.rows<[T]>(sql, ...values).map(([value]) => value);
  }

  /** After some errors SQLite has rolled back already. */
  rollBack(): void {
    if (this.#database.isTransaction) this.exec('ROLLBACK');
  }

  close(): void {
    this.#statements.clear();
    if (this.#database.isOpen) this.#database.close();
  }

  #prepared(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

const codeOf = (error: unknown): string => (error as { sqliteCodeName?: string }).sqliteCodeName ?? '';

/** As against a fault of the disk or the moment, which says nothing of the file. */
export const isDamage = (error: unknown): boolean =>
  !/^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY)/.test(codeOf(error));

/** SQLite itself has found that the file is no sound database, or is an empty one. */
export const isCorrupt = (error: unknown): boolean =>
  /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error)) || messageOf(error).startsWith('no such table');

export interface Owner {
  roster: string;
  peer: string;
}

export function createLedger(path: string, { roster, peer }: Owner): void {
  // SQLite gives its log the mode of this file.
  writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const connection = new Connection(path);
  try {
    connection.exec(`BEGIN; ${MIGRATIONS.map(({ sql }) => sql).join('')}`);
    connection.run('INSERT INTO identity VALUES (?, ?)', roster, peer);
    connection.exec(`PRAGMA user_version = ${SCHEMA_VERSION}; COMMIT; PRAGMA journal_mode = WAL`);
  } finally {
    connection.close();
  }
}

/** Whoever's it is, for a prune. The caller closes it. */
export function openAnyLedger(path: string): { connection: Connection; owner: Owner } {
  const connection = new Connection(path);
  try {
    const version = schemaVersionOf(connection);
    const [roster = '', peer = ''] =
      connection.row<[string, string]>('SELECT roster, peer FROM identity') ?? [];
    if (version < SCHEMA_VERSION) migrate(connection);
    return { connection, owner: { roster, peer } };
  } catch (error) {
    connection.close();
    throw error;
  }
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
    // A prune holds the write lock while it rewrites the file, and a peer that gave up waiting would stop.
    if (check) connection.exec('PRAGMA busy_timeout = 600000');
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
