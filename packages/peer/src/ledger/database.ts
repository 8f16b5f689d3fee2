/** The ledger's file: its schema, and how it is made and opened. */
import { existsSync } from 'node:fs';
import { InputError, messageOf } from '@venire/protocol/errors';
import Database from 'libsql';

const SCHEMA_VERSION = 1;

const SCHEMA = `
CREATE TABLE identity (roster TEXT NOT NULL, peer TEXT NOT NULL);

CREATE TABLE proposals (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  producer INTEGER NOT NULL,
  number INTEGER,
  parties TEXT NOT NULL,
  held_since_ms INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'open',
  cleared INTEGER NOT NULL DEFAULT 0,
  outcome TEXT,
  strike INTEGER NOT NULL DEFAULT 0,
  tainted INTEGER NOT NULL DEFAULT 0,
  header BLOB NOT NULL
);
CREATE INDEX proposals_by_number ON proposals (producer, number);

CREATE TABLE parents (parent TEXT, child TEXT, PRIMARY KEY (parent, child)) WITHOUT ROWID;
CREATE TABLE bodies (proposal TEXT PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE facts (proposal TEXT NOT NULL, slot TEXT NOT NULL, bytes BLOB NOT NULL, UNIQUE (proposal, slot));
CREATE TRIGGER facts_are_written_once BEFORE UPDATE ON facts
  BEGIN SELECT RAISE(ABORT, 'a slot was about to be signed twice'); END;

CREATE TABLE certificates (
  position INTEGER PRIMARY KEY,
  proposal TEXT NOT NULL,
  path TEXT NOT NULL,
  bytes BLOB NOT NULL,
  UNIQUE (proposal, path)
);

CREATE TABLE queues (position INTEGER PRIMARY KEY, queue TEXT NOT NULL, proposal TEXT NOT NULL, UNIQUE (proposal, queue));
CREATE INDEX queues_in_order ON queues (queue, position);

CREATE TABLE steps (key TEXT PRIMARY KEY, proposal TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE faults (accused INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE cursors (member INTEGER PRIMARY KEY, position INTEGER NOT NULL);
`;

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

  column<T extends Value>(sql: string, ...values: Value[]): T[] {
    return this.rows<[T]>(sql, ...values).map(([value]) => value);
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

export interface Owner {
  roster: string;
  peer: string;
}

export function createLedger(path: string, { roster, peer }: Owner): void {
  const database = new Database(path);
  // No statement is prepared, because libsql keeps the file open for as long as one is uncollected.
  const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  database.exec(`BEGIN; ${SCHEMA}
    INSERT INTO identity VALUES (${quoted(roster)}, ${quoted(peer)});
    PRAGMA user_version = ${SCHEMA_VERSION}; COMMIT; PRAGMA journal_mode = WAL`);
  database.close();
}

/** A peer never starts on an empty ledger by itself: having forgotten what it signed, it might sign twice. */
export function openLedger(path: string, owner: Owner, { check = false } = {}): Connection {
  const remedy = `"venire ledger rebuild --peer ${owner.peer}" makes a new one from the auditors' ledgers.`;
  if (!existsSync(path)) throw new InputError(`The ledger ${path} is missing. ${remedy}`);
  let connection: Connection | undefined;
  try {
    connection = new Connection(path);
    const [version = 0] = connection.column<number>('PRAGMA user_version');
    if (version > SCHEMA_VERSION) {
      throw new InputError(`The ledger ${path} has schema version ${version}. Upgrade Venire to read it.`);
    }
    const [roster, peer] = connection.rows<[string, string]>('SELECT roster, peer FROM identity')[0] ?? [];
    if (roster !== owner.roster || peer !== owner.peer) {
      throw new InputError(
        `The ledger ${path} belongs to another peer or cluster. Put ${owner.peer}'s own back.`,
      );
    }
    const [finding] = check ? connection.column<string>('PRAGMA integrity_check(1)') : ['ok'];
    if (finding !== 'ok') throw new Error(finding?.split('\n').at(-1));
    return connection;
  } catch (error) {
    connection?.close();
    if (error instanceof InputError) throw error;
    const damaged = !/^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY)/.test(
      (error as { code?: string }).code ?? '',
    );
    throw new InputError(
      damaged
        ? `The ledger ${path} is damaged (${messageOf(error)}). ${remedy}`
        : `Cannot open the ledger ${path} (${messageOf(error)}). Check that its disk has room and is writable.`,
    );
  }
}
