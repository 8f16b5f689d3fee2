/** Seeded requests of every kind, some of which the bank must refuse. */
import type { Random } from '@venire/sim';
import { type Account, THIEF, TODAY } from './accounts.ts';
import type { BankRequest, Order } from './orders.ts';

/** Each sort of query, with its weight in the everyday mix. */
const MIX = {
  transfer: 30,
  'over-limit-transfer': 5,
  'risky-transfer': 5,
  'suspect-transfer': 5,
  'risky-and-suspect-transfer': 0,
  'expired-kyc-transfer': 5,
  'save-then-pay': 6,
  'suspect-save': 4,
  'freeze-card': 8,
  analysis: 12,
  portfolio: 12,
  overview: 8,
};

export type QuerySort = keyof typeof MIX;
export const SORTS = Object.keys(MIX) as [QuerySort, ...QuerySort[]];

/** Narrows a sort. `from` overrides what the sort says of the account. */
export interface QueryLimits {
  from?: string;
  to?: string;
  amount?: [least: number, most: number];
}

export type Ask = Omit<Order, 'run'>;

const ALIASES = ['landlord', 'plumber', 'school', 'garage', 'sister', 'dentist'];

const flawsOf = ({ risk, fraud, kycExpiry }: Account): string =>
  [risk !== 'low' && 'risk', fraud !== 'low' && 'fraud', kycExpiry <= TODAY && 'kyc']
    .filter(Boolean)
    .join(' ');

const HOLDERS: Partial<Record<QuerySort, string>> = {
  'risky-transfer': 'risk',
  'suspect-transfer': 'fraud',
  'risky-and-suspect-transfer': 'risk fraud',
  'expired-kyc-transfer': 'kyc',
  'suspect-save': 'fraud',
};

export const everydaySort = (random: Random): QuerySort =>
  random.weighted(SORTS.map((sort) => [sort, MIX[sort]] as const));

/** One query, or for `save-then-pay` two, of which the second relies on the first. */
export function drawOrders(
  random: Random,
  accounts: Account[],
  sort: QuerySort,
  shape: QueryLimits = {},
): Ask[] {
  const customers = accounts.filter(({ id }) => id !== THIEF);
  const holder =
    accounts.find(({ id }) => id === shape.from) ??
    random.pick(customers.filter((account) => flawsOf(account) === (HOLDERS[sort] ?? '')));
  const { id: account, dailyLimit, balance } = holder;
  const payee = shape.to ?? random.pick(customers.filter(({ id }) => id !== account)).id;
  const alias = random.pick(ALIASES);
  const [least, most] =
    shape.amount ??
    (sort === 'over-limit-transfer' ? [dailyLimit + 1, dailyLimit * 2] : [10, Math.min(dailyLimit, balance)]);
  // As people do: mostly whole dollars.
  const cents = random.between(Math.round(least * 100), Math.round(most * 100));
  const amount = Math.max(least, random.chance(0.7) ? Math.floor(cents / 100) : cents / 100);

  const pay = (to: string): BankRequest => ({ kind: 'transfer', from: account, to, amount });
  const save: BankRequest = { kind: 'save-payee', account, alias, payee };
  const requestsOf = (): BankRequest[] => {
    switch (sort) {
      case 'save-then-pay':
        return [save, pay(alias)];
      case 'suspect-save':
        return [save];
      case 'freeze-card':
      case 'analysis':
      case 'portfolio':
      case 'overview':
        return [{ kind: sort, account }];
      default:
        return [pay(payee)];
    }
  };
  return requestsOf().map((request) => ({ request, wording: random.between(0, 5) }));
}
