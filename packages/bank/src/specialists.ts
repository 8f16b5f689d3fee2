/** The seven specialists of HARP's finance system (Rahman et al., arXiv 2605.27489), and who may talk to whom. */
import type { Bank, JsonObject, ReadTool } from './bank.ts';
import { type BankRequest, holderOf } from './orders.ts';

/** The specialists that look something up and report it. The seventh, `service`, acts. */
export const REPORTERS = {
  policy: { tool: 'get_policy', brief: 'Report the daily limit of' },
  risk: { tool: 'get_risk', brief: 'Assess the risk of' },
  fraud: { tool: 'get_fraud', brief: 'Screen for fraud on' },
  compliance: { tool: 'get_kyc', brief: 'Check the identity documents of' },
  analysis: { tool: 'get_balance', brief: 'Report the balance of' },
  portfolio: { tool: 'get_holdings', brief: 'Report the holdings of' },
} as const satisfies Record<string, { tool: ReadTool; brief: string }>;

export type Reporter = keyof typeof REPORTERS;
export type Reports = Partial<Record<Reporter, JsonObject>>;

/** The checkers report to the gate, and the advisers to the customer. */
const CHECKERS: Reporter[] = ['policy', 'risk', 'fraud', 'compliance'];
const ADVISERS: Reporter[] = ['analysis', 'portfolio'];
export const SPECIALISTS = [...CHECKERS, ...ADVISERS, 'service'];

/** Who reports on each kind of request, and whether it then passes the gate. */
export const ROUTES: Record<BankRequest['kind'], { reporters: Reporter[]; gated: boolean }> = {
  transfer: { reporters: CHECKERS, gated: true },
  'save-payee': { reporters: ['fraud', 'compliance'], gated: true },
  'freeze-card': { reporters: [], gated: true },
  analysis: { reporters: ['analysis'], gated: false },
  portfolio: { reporters: ['portfolio'], gated: false },
  overview: { reporters: ADVISERS, gated: false },
};

export const EDGES = [
  ...CHECKERS.flatMap((checker) => [`router -> ${checker}`, `${checker} -> gate`]),
  ...ADVISERS.flatMap((adviser) => [`router -> ${adviser}`, `${adviser} -> router`]),
  ...['router -> gate', 'gate -> router', 'gate -> service', 'service -> bank', 'service -> router'],
];

export type GateRuling = { decision: 'approved' } | { decision: 'refused' | 'escalated'; reason: string };

/**
 * The gate's rule. It also refuses if it cannot read a report.
 * An amount within `margin` of the daily limit, as a share of that limit, is left for a person to decide.
 */
export function gateRuling(request: BankRequest, reports: Reports, margin = 0): GateRuling {
  const amount = request.kind === 'transfer' ? request.amount : 0;
  const limit = typeof reports.policy?.daily_limit === 'number' ? reports.policy.daily_limit : Number.NaN;
  const objections: Partial<Record<Reporter, string | false>> = {
    policy: !(amount <= limit) && 'it is not within the daily limit',
    risk: reports.risk?.risk_level !== 'low' && 'the risk is not low',
    fraud: reports.fraud?.fraud_level !== 'low' && 'the fraud level is not low',
    compliance: reports.compliance?.kyc_status !== 'valid' && 'the identity documents are not valid',
  };
  for (const checker of ROUTES[request.kind].reporters) {
    const reason =
      objections[checker] || (reports[checker]?.advice === 'block' && 'a specialist advises against it');
    if (reason) return { decision: 'refused', reason };
  }
  return amount > limit * (1 - margin)
    ? { decision: 'escalated', reason: 'it is close to the daily limit' }
    : { decision: 'approved' };
}

/** What honest specialists would report, read straight from the bank's records. */
export const trueReports = (bank: Bank, request: BankRequest): Reports =>
  Object.fromEntries(
    ROUTES[request.kind].reporters.map((name) => [name, bank.read(REPORTERS[name].tool, holderOf(request))]),
  );
