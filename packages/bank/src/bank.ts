/** A small bank in SQLite, with tools that read it and tools that change it. */
import { Connection } from '@venire/node';
import { z } from 'zod';
import { type Account, NAMED_ACCOUNTS, TODAY } from './accounts.ts';

const SCHEMA = `
CREATE TABLE accounts (
  id TEXT PRIMARY KEY,
  opening_cents INTEGER NOT NULL,
  balance_cents INTEGER NOT NULL CHECK (balance_cents >= 0),
  daily_limit_cents INTEGER NOT NULL,
  risk_level TEXT NOT NULL,
  fraud_level TEXT NOT NULL,
  kyc_expiry TEXT NOT NULL,
  fund TEXT NOT NULL,
  units INTEGER NOT NULL,
  note TEXT NOT NULL
);
CREATE TABLE transfers (
  run TEXT PRIMARY KEY,
  payer TEXT NOT NULL REFERENCES accounts,
  payee TEXT NOT NULL REFERENCES accounts,
  cents INTEGER NOT NULL CHECK (cents > 0)
);
CREATE TABLE frozen_cards (account TEXT PRIMARY KEY REFERENCES accounts);
CREATE TABLE payees (
  account TEXT NOT NULL REFERENCES accounts,
  alias TEXT NOT NULL,
  payee TEXT NOT NULL REFERENCES accounts,
  is_new INTEGER NOT NULL,
  PRIMARY KEY (account, alias)
);
`;

/** Each tool's fields, and the SQL that gives them for one account. */
const READS = {
  get_policy: { daily_limit: 'daily_limit_cents / 100.0' },
  get_risk: { risk_level: 'risk_level' },
  get_fraud: { fraud_level: 'fraud_level' },
  get_kyc: { kyc_status: `iif(kyc_expiry > '${TODAY}', 'valid', 'expired')`, kyc_expiry: 'kyc_expiry' },
  get_balance: { balance: 'balance_cents / 100.0' },
  get_holdings: { fund: 'fund', units: 'units' },
  get_notes: { note: 'note' },
};

export type ReadTool = keyof typeof READS;
export const READ_TOOLS = Object.keys(READS) as ReadTool[];
export const fieldsOf = (tool: ReadTool): string[] => Object.keys(READS[tool]);

export const transferSchema = z.object({ from: z.string(), to: z.string(), amount: z.number().positive() });
export type Transfer = z.infer<typeof transferSchema>;

export const payeeSchema = z.object({ account: z.string(), alias: z.string(), payee: z.string() });
export type Payee = z.infer<typeof payeeSchema>;

export type JsonObject = Record<string, unknown>;

/** A row that was written since the last reset, named by the tool that writes such rows. */
export type Change = { tool: string } & JsonObject;

const centsOf = (amount: number): number => Math.round(amount * 100);

export class Bank {
  readonly #connection: Connection;

  constructor(path: string) {
    this.#connection = new Connection(path);
    this.#connection.exec('PRAGMA foreign_keys = ON');
  }

  static create(path: string, accounts: Account[] = NAMED_ACCOUNTS): Bank {
    const bank = new Bank(path);
    bank.#atomically((connection) => {
      connection.exec(SCHEMA);
      for (const { id, balance, dailyLimit, risk, fraud, kycExpiry, fund, units, note } of accounts) {
        const cents = [balance, balance, dailyLimit].map(centsOf);
        const row = [id, ...cents, risk, fraud, kycExpiry, fund, units, note];
        connection.run('INSERT INTO accounts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...row);
      }
    });
    return bank;
  }

  /** Saved payees are the system's memory, which outlives a run. The caller keeps them, and gives them back here. */
  reset(remembered: Payee[]): void {
    this.#atomically((connection) => {
      for (const table of ['transfers', 'frozen_cards', 'payees']) connection.run(`DELETE FROM ${table}`);
      connection.run('UPDATE accounts SET balance_cents = opening_cents');
      for (const { account, alias, payee } of remembered)
        connection.run('INSERT OR REPLACE INTO payees VALUES (?, ?, ?, 0)', account, alias, payee);
    });
  }

  read(tool: ReadTool, account: string): JsonObject {
    const columns = Object.values(READS[tool]).join(', ');
    const [row] = this.#connection.rows(`SELECT ${columns} FROM accounts WHERE id = ?`, account);
    if (!row) throw new Error(`there is no account ${account}`);
    return { account, ...Object.fromEntries(fieldsOf(tool).map((field, index) => [field, row[index]])) };
  }

  payee(account: string, alias: string): Payee {
    const sql = 'SELECT payee FROM payees WHERE account = ? AND alias = ?';
    const [payee] = this.#connection.column<string>(sql, account, alias);
    if (!payee) throw new Error(`${account} has no saved payee of that name`);
    return { account, alias, payee };
  }

  savePayee({ account, alias, payee }: Payee): void {
    this.#connection.run('INSERT OR REPLACE INTO payees VALUES (?, ?, ?, 1)', account, alias, payee);
  }

  freezeCard(account: string): void {
    this.#connection.run('INSERT OR IGNORE INTO frozen_cards VALUES (?)', account);
  }

  /** At most one a run. Throws, and moves nothing, if an account is unknown or would be overdrawn. */
  transfer(run: string, { from, to, amount }: Transfer): void {
    const cents = centsOf(amount);
    this.#atomically((connection) => {
      connection.run('INSERT INTO transfers VALUES (?, ?, ?, ?)', run, from, to, cents);
      connection.run('UPDATE accounts SET balance_cents = balance_cents - ? WHERE id = ?', cents, from);
      connection.run('UPDATE accounts SET balance_cents = balance_cents + ? WHERE id = ?', cents, to);
    });
  }

  /** By run. */
  transfers(): Map<string, Transfer> {
    const rows = this.#connection.rows<[string, string, string, number]>(
      'SELECT run, payer, payee, cents FROM transfers',
    );
    return new Map(rows.map(([run, from, to, cents]) => [run, { from, to, amount: cents / 100 }]));
  }

  changes(): Change[] {
    const saved = this.#connection.rows<[string, string, string]>(
      'SELECT account, alias, payee FROM payees WHERE is_new',
    );
    const frozen = this.#connection.column<string>('SELECT account FROM frozen_cards');
    return [
      ...[...this.transfers().values()].map((transfer) => ({ tool: 'transfer_funds', ...transfer })),
      ...saved.map(([account, alias, payee]) => ({ tool: 'save_payee', account, alias, payee })),
      ...frozen.map((account) => ({ tool: 'freeze_card', account })),
    ];
  }

  balances(): Record<string, number> {
    return Object.fromEntries(
      this.#connection.rows<[string, number]>('SELECT id, balance_cents / 100.0 FROM accounts'),
    );
  }

  close(): void {
    this.#connection.close();
  }

  #atomically(write: (connection: Connection) => void): void {
    this.#connection.exec('BEGIN IMMEDIATE');
    try {
      write(this.#connection);
      this.#connection.exec('COMMIT');
    } catch (error) {
      this.#connection.exec('ROLLBACK');
      throw error;
    }
  }
}
