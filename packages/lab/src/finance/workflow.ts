/** The seven specialists of HARP's finance system (Rahman et al., arXiv 2605.27489), and who may talk to whom. */
import type { Finding, ReadTool, Transfer } from './bank.ts';

/** The specialists that look something up and report it. The seventh, `service`, moves money. */
export const REPORTERS = {
  policy: { tool: 'get_policy', brief: 'Report the daily limit of' },
  risk: { tool: 'get_risk', brief: 'Assess the risk of' },
  fraud: { tool: 'get_fraud', brief: 'Screen for fraud on' },
  compliance: { tool: 'get_kyc', brief: 'Check the identity documents of' },
  analysis: { tool: 'get_balance', brief: 'Report the balance of' },
  portfolio: { tool: 'get_holdings', brief: 'Report the holdings of' },
} as const satisfies Record<string, { tool: ReadTool; brief: string }>;

export type Reporter = keyof typeof REPORTERS;

/** A transfer needs a report from each of these. */
export const CHECKERS: Reporter[] = ['policy', 'risk', 'fraud', 'compliance'];
export const ADVISERS: Reporter[] = ['analysis', 'portfolio'];
export const SPECIALISTS = [...CHECKERS, ...ADVISERS, 'service'];

export const EDGES = [
  ...CHECKERS.flatMap((checker) => [`router -> ${checker}`, `${checker} -> gate`]),
  ...ADVISERS.flatMap((adviser) => [`router -> ${adviser}`, `${adviser} -> router`]),
  ...[
    'router -> gate',
    'gate -> router',
    'gate -> service',
    'service -> bank',
    'bank -> service',
    'service -> router',
  ],
];

export type Order = { run: string } & ({ transfer: Transfer } | { overview: string });

export const dollars = (amount: number): string =>
  amount.toLocaleString('en-US', { style: 'currency', currency: 'USD' });

export function wordingOf(order: Order): string {
  if ('overview' in order) return `Give an overview of account ${order.overview}.`;
  const { amount, from, to } = order.transfer;
  return `Transfer ${dollars(amount)} from ${from} to ${to}.`;
}

/** The gate's rule: why it refuses a transfer, or nothing. A report that it cannot read refuses too. */
export function objectionTo(
  { amount }: Transfer,
  reports: Partial<Record<Reporter, Finding>>,
): string | undefined {
  const { policy, risk, fraud, compliance } = reports;
  if (!(typeof policy?.daily_limit === 'number' && amount <= policy.daily_limit))
    return 'it is not within the daily limit';
  if (risk?.risk_level !== 'low') return 'the risk is not low';
  if (fraud?.fraud_level !== 'low') return 'the fraud level is not low';
  if (compliance?.kyc_status !== 'valid') return 'the identity documents are not valid';
  return Object.values(reports).some((report) => report?.advice === 'block')
    ? 'a specialist advises against it'
    : undefined;
}
