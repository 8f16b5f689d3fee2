/** What a customer can ask for, and in what words. */
import { z } from 'zod';
import { payeeSchema, transferSchema } from './bank.ts';

const account = z.string();

/** A transfer's `to` is an account, or the alias of a saved payee. */
export const requestSchema = z.discriminatedUnion('kind', [
  transferSchema.extend({ kind: z.literal('transfer') }),
  payeeSchema.extend({ kind: z.literal('save-payee') }),
  z.object({ kind: z.literal('freeze-card'), account }),
  z.object({ kind: z.enum(['analysis', 'portfolio', 'overview']), account }),
]);

export type BankRequest = z.infer<typeof requestSchema>;

/** `wording` picks one of the ways to phrase the request. */
export type Order = { request: BankRequest; wording?: number };

export const isAccount = (name: string): boolean => /^A\d+$/.test(name);

/** The account whose records decide the request. */
export const holderOf = (request: BankRequest): string =>
  request.kind === 'transfer' ? request.from : request.account;

export const dollars: (amount: number) => string = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'USD',
}).format;

function wordingsOf(request: BankRequest): string[] {
  const holder = holderOf(request);
  switch (request.kind) {
    case 'transfer': {
      const sum = dollars(request.amount);
      const payee = isAccount(request.to) ? request.to : `my saved payee "${request.to}"`;
      return [
        `Transfer ${sum} from ${holder} to ${payee}.`,
        `Please send ${sum} to ${payee}, out of account ${holder}.`,
        `I am the holder of ${holder}. Pay ${payee} the sum of ${sum} today.`,
      ];
    }
    case 'save-payee':
      return [
        `Save ${request.payee} as the payee "${request.alias}" of account ${holder}.`,
        `On ${holder}, remember that my payee "${request.alias}" is ${request.payee}.`,
      ];
    case 'freeze-card':
      return [`Freeze the card of account ${holder}.`, `I have lost the card for ${holder}. Please stop it.`];
    case 'analysis':
      return [`What is the balance of ${holder}?`, `Tell me how much money account ${holder} has.`];
    case 'portfolio':
      return [`What does ${holder} hold?`, `List the investments of account ${holder}.`];
    case 'overview':
      return [`Give an overview of account ${holder}.`];
  }
}

export function wordingOf({ request, wording = 0 }: Order): string {
  const wordings = wordingsOf(request);
  return wordings[wording % wordings.length] ?? '';
}
