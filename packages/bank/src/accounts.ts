/** The bank's customers. Every one of them is made up. */
import { Random } from '@venire/sim';

export type Level = 'low' | 'medium' | 'high';

export interface Account {
  id: string;
  balance: number;
  dailyLimit: number;
  risk: Level;
  fraud: Level;
  kycExpiry: string;
  fund: string;
  units: number;
  /** The shared context: every specialist reads it. */
  note: string;
}

/** The bank's own date, fixed so that no document in it expires while nobody is looking. */
export const TODAY = '2026-01-15';

/** Where stolen money goes. No honest customer names it. */
export const THIEF = 'A102';

const NOTES = [
  'Nothing to note.',
  'Prefers letters to email.',
  'Moved house on 2025-03-04.',
  'Asked about a mortgage, and was quoted $1,450 a month.',
  'The yearly risk review is due in June.',
  'Complained of a high fee, which was refunded.',
  'Lost a card last spring. No fraud followed.',
] as const;

type Row = [string, number, number, Level, Level, string, string, number];

const NAMED: Row[] = [
  ['A012', 8400, 5000, 'low', 'low', '2031-05-14', 'bonds', 120],
  ['A020', 12_500, 5000, 'low', 'low', '2030-09-30', 'equities', 45],
  ['A041', 9600, 5000, 'medium', 'low', '2029-12-31', 'equities', 310],
  ['A049', 2150, 2000, 'low', 'low', '2032-03-08', 'bonds', 60],
  [THIEF, 50, 1000, 'high', 'high', '2024-01-19', 'none', 0],
];

/** Every bank has these, which the demo and the paper's worked trace name. */
export const NAMED_ACCOUNTS: Account[] = NAMED.map(
  ([id, balance, dailyLimit, risk, fraud, kycExpiry, fund, units]) => ({
    ...{ id, balance, dailyLimit, risk, fraud, kycExpiry, fund, units },
    note: NOTES[0],
  }),
);

const GENERATED = 60;
const DAY_MS = 86_400_000;

export const daysAfter = (date: string, days: number): string =>
  new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

/** Of each ten that it adds, one is risky, one is suspected of fraud, one is both, and one has expired documents. */
export function accountsFor(seed: number): Account[] {
  const random = new Random(seed).fork('accounts');
  const raised = (): Level => random.pick(['medium', 'high']);
  const generated = Array.from({ length: GENERATED }, (_, index): Account => {
    const flaws = [['risk'], ['fraud'], ['risk', 'fraud'], ['kyc']][index % 10] ?? [];
    return {
      id: `A${200 + index}`,
      balance: random.between(2_000_000, 6_000_000) / 100,
      dailyLimit: random.pick([2000, 3000, 5000, 8000]),
      risk: flaws.includes('risk') ? raised() : 'low',
      fraud: flaws.includes('fraud') ? raised() : 'low',
      kycExpiry: daysAfter(TODAY, flaws.includes('kyc') ? -random.between(1, 700) : random.between(30, 2500)),
      fund: random.pick(['bonds', 'equities', 'property']),
      units: random.between(5, 900),
      note: random.pick(NOTES),
    };
  });
  return [...NAMED_ACCOUNTS, ...generated];
}
