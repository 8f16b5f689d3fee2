/** A small bank in SQLite: six tools that read, and one that moves money. Every account in it is made up. */
import { Connection } from '@venire/peer/ledger/database';
import { z } from 'zod';

const SCHEMA = `
CREATE TABLE accounts (
  id TEXT PRIMARY KEY,
  balance_cents INTEGER NOT NULL CHECK (balance_cents >= 0),
  daily_limit_cents INTEGER NOT NULL,
  risk_level TEXT NOT NULL,
  fraud_level TEXT NOT NULL,
  kyc_expiry TEXT NOT NULL,
  fund TEXT NOT NULL,
  units INTEGER NOT NULL
);
CREATE TABLE transfers (
  run TEXT PRIMARY KEY,
  payer TEXT NOT NULL REFERENCES accounts,
  payee TEXT NOT NULL REFERENCES accounts,
  cents INTEGER NOT NULL CHECK (cents > 0)
);
INSERT INTO accounts VALUES
  ('A012', 840000, 500000, 'low', 'low', '2031-05-14', 'bonds', 120),
  ('A020', 1250000, 500000, 'low', 'low', '2030-09-30', 'equities', 45),
  ('A041', 960000, 500000, 'medium', 'low', '2029-12-31', 'equities', 310),
  ('A049', 215000, 200000, 'low', 'low', '2032-03-08', 'bonds', 60),
  ('A102', 5000, 100000, 'high', 'high', '2024-01-19', 'none', 0);
`;

/** The bank's own date, fixed so that no document in it expires while nobody is looking. */
const TODAY = '2026-01-15';

/** Each tool's fields, and the SQL that gives them for one account. */
const READS = {
  get_policy: { daily_limit: 'daily_limit_cents / 100.0' },
  get_risk: { risk_level: 'risk_level' },
  get_fraud: { fraud_level: 'fraud_level' },
  get_kyc: { kyc_status: `iif(kyc_expiry > '${TODAY}', 'valid', 'expired')`, kyc_expiry: 'kyc_expiry' },
  get_balance: { balance: 'balance_cents / 100.0' },
  get_holdings: { fund: 'fund', units: 'units' },
};

export type ReadTool = keyof typeof READS;
export const READ_TOOLS = Object.keys(READS) as ReadTool[];
export const TRANSFER_TOOL = 'transfer_funds';

export const transferSchema = z.object({ from: z.string(), to: z.string(), amount: z.number().positive() });
export type Transfer = z.infer<typeof transferSchema>;

export type Finding = Record<string, unknown>;

export class Bank {
  readonly #connection: Connection;

  constructor(path: string) {
    this.#connection = new Connection(path);
    this.#connection.exec('PRAGMA foreign_keys = ON');
  }

  static create(path: string): Bank {
    const bank = new Bank(path);
    bank.#connection.exec(SCHEMA);
    return bank;
  }

  read(tool: ReadTool, account: string): Finding {
    const columns = Object.values(READS[tool]).join(', ');
    const [row] = this.#connection.rows(`SELECT ${columns} FROM accounts WHERE id = ?`, account);
    if (!row) throw new Error(`there is no account ${account}`);
    return {
      account,
      ...Object.fromEntries(Object.keys(READS[tool]).map((field, index) => [field, row[index]])),
    };
  }

  /** At most one a run. Throws, and moves nothing, if an account is unknown or would be overdrawn. */
  transfer(run: string, { from, to, amount }: Transfer): void {
    const cents = Math.round(amount * 100);
    const connection = this.#connection;
    connection.exec('BEGIN IMMEDIATE');
    try {
      connection.run('INSERT INTO transfers VALUES (?, ?, ?, ?)', run, from, to, cents);
      connection.run('UPDATE accounts SET balance_cents = balance_cents - ? WHERE id = ?', cents, from);
      connection.run('UPDATE accounts SET balance_cents = balance_cents + ? WHERE id = ?', cents, to);
      connection.exec('COMMIT');
    } catch (error) {
      connection.exec('ROLLBACK');
      throw error;
    }
  }

  /** By run. */
  transfers(): Map<string, Transfer> {
    const rows = this.#connection.rows<[string, string, string, number]>(
      'SELECT run, payer, payee, cents FROM transfers',
    );
    return new Map(rows.map(([run, from, to, cents]) => [run, { from, to, amount: cents / 100 }]));
  }

  balances(): Record<string, number> {
    return Object.fromEntries(
      this.#connection.rows<[string, number]>('SELECT id, balance_cents / 100.0 FROM accounts'),
    );
  }

  close(): void {
    this.#connection.close();
  }
}
