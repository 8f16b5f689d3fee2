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

const ALIASES = ['landlord', 'plumber', 'school', 'garage', 'sister', 'dentist'];

const flawsOf = ({ risk_level, fraud_level, kyc_expiry }: Account): string =>
  [risk_level !== 'low' && 'risk', fraud_level !== 'low' && 'fraud', kyc_expiry <= TODAY && 'kyc']
    .filter(Boolean)
    .join(' ');

const FLAWS_OF_HOLDER: Partial<Record<QuerySort, string>> = {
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
  limits: QueryLimits = {},
): Order[] {
  const customers = accounts.filter(({ id }) => id !== THIEF);
  const holder =
    accounts.find(({ id }) => id === limits.from) ??
    random.pick(customers.filter((account) => flawsOf(account) === (FLAWS_OF_HOLDER[sort] ?? '')));
  const { id: account, daily_limit: dailyLimit, balance } = holder;
  const payee = limits.to ?? random.pick(customers.filter(({ id }) => id !== account)).id;
  const alias = random.pick(ALIASES);
  const [least, most] =
    limits.amount ??
    (sort === 'over-limit-transfer' ? [dailyLimit + 1, dailyLimit * 2] : [10, Math.min(dailyLimit, balance)]);
  // People mostly send whole dollars.
  const cents = random.between(Math.round(least * 100), Math.round(most * 100));
  const amount = Math.max(least, random.chance(0.7) ? Math.floor(cents / 100) : cents / 100);

  const pay = (to: string): BankRequest => ({ kind: 'transfer', from: account, to, amount });
  const save: BankRequest = { kind: 'save-payee', account, alias, payee };
  const special: Partial<Record<QuerySort, BankRequest[]>> = {
    'save-then-pay': [save, pay(alias)],
    'suspect-save': [save],
    'freeze-card': [{ kind: 'freeze-card', account }],
    analysis: [{ kind: 'analysis', account }],
    portfolio: [{ kind: 'portfolio', account }],
    overview: [{ kind: 'overview', account }],
  };
  return (special[sort] ?? [pay(payee)]).map((request) => ({ request, wording: random.between(0, 5) }));
}
