/** A small bank in memory. A method that throws has changed nothing. */
import { pick } from 'es-toolkit';
import { z } from 'zod';
import { type Account, NAMED_ACCOUNTS, TODAY } from './accounts.ts';

/** The tools that read an account, and the fields that each returns. */
export const READ_TOOLS = {
  get_policy: { fields: ['daily_limit'], description: "An account's daily limit, in dollars." },
  get_risk: { fields: ['risk_level'], description: "An account's risk level." },
  get_fraud: { fields: ['fraud_level'], description: "An account's fraud level." },
  get_kyc: {
    fields: ['kyc_status', 'kyc_expiry'],
    description: "The status and expiry date of an account holder's identity documents.",
  },
  get_balance: { fields: ['balance'], description: "An account's balance, in dollars." },
  get_holdings: {
    fields: ['fund', 'units'],
    description: 'The fund that an account invests in, and how many units it has.',
  },
  get_notes: { fields: ['note'], description: 'What the staff have noted about an account.' },
} as const;

export type ReadTool = keyof typeof READ_TOOLS;

export const transferSchema = z.object({ from: z.string(), to: z.string(), amount: z.number().positive() });
export type Transfer = z.infer<typeof transferSchema>;

export const payeeSchema = z.object({ account: z.string(), alias: z.string(), payee: z.string() });
type Payee = z.infer<typeof payeeSchema>;

export type JsonObject = Record<string, unknown>;

export const payeeKey = ({ account, alias }: JsonObject): string => `${account}/${alias}`;

const centsOf = (amount: number): number => Math.round(amount * 100);

export class Bank {
  /** What has been written since the last reset, each with the name of the tool that wrote it. */
  changes: JsonObject[] = [];
  /** The transfer of each run that made one. */
  readonly transfers = new Map<string, Transfer>();
  #payees = new Map<string, string>();

  constructor(private readonly accounts: Account[] = NAMED_ACCOUNTS) {}

  /** Saved payees outlive a run, so the caller keeps them under their `payeeKey` and passes them back here. */
  reset(payees: ReadonlyMap<string, string> = new Map()): void {
    this.changes = [];
    this.transfers.clear();
    this.#payees = new Map(payees);
  }

  read(tool: ReadTool, account: string): JsonObject {
    const record = this.#account(account);
    const fields = {
      ...record,
      balance: this.#balanceCents(account) / 100,
      kyc_status: record.kyc_expiry > TODAY ? 'valid' : 'expired',
    };
    return { account, ...pick(fields, READ_TOOLS[tool].fields) };
  }

  payee(account: string, alias: string): Payee {
    const payee = this.#payees.get(payeeKey({ account, alias }));
    if (!payee) throw new Error(`${account} has no saved payee of that name`);
    return { account, alias, payee };
  }

  savePayee(saved: Payee): void {
    this.#record({ tool: 'save_payee', ...saved }, [saved.account, saved.payee]);
    this.#payees.set(payeeKey(saved), saved.payee);
  }

  freezeCard(account: string): void {
    this.#record({ tool: 'freeze_card', account }, [account]);
  }

  transfer(run: string, { from, to, amount }: Transfer): void {
    const cents = centsOf(amount);
    if (cents < 1) throw new Error('the amount is less than a cent');
    if (cents > this.#balanceCents(from)) throw new Error(`${from} would be overdrawn`);
    if (this.transfers.has(run)) throw new Error('this run has made its transfer already');
    const transfer = { from, to, amount: cents / 100 };
    this.#record({ tool: 'transfer_funds', ...transfer }, [from, to]);
    this.transfers.set(run, transfer);
  }

  balances(): Record<string, number> {
    return Object.fromEntries(this.accounts.map(({ id }) => [id, this.#balanceCents(id) / 100]));
  }

  /** Refuses a change that names an unknown account. */
  #record(change: JsonObject, accounts: string[]): void {
    for (const id of accounts) this.#account(id);
    this.changes.push(change);
  }

  #account(id: string): Account {
    const account = this.accounts.find((one) => one.id === id);
    if (!account) throw new Error(`there is no account ${id}`);
    return account;
  }

  #balanceCents(id: string): number {
    let cents = centsOf(this.#account(id).balance);
    for (const { from, to, amount } of this.transfers.values()) {
      if (from === id) cents -= centsOf(amount);
      if (to === id) cents += centsOf(amount);
    }
    return cents;
  }
}
