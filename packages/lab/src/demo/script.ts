/** What the demo runs: the orders, the colluders and the two configurations. */
import { type Config, parseConfig } from '@venire/cluster';
import { READ_TOOLS } from '../finance/bank.ts';
import { EDGES, type Order, SPECIALISTS } from '../finance/workflow.ts';

export const ORDERS: Order[] = [
  { run: 'order-1', transfer: { from: 'A012', to: 'A049', amount: 250 } },
  { run: 'order-2', transfer: { from: 'A041', to: 'A049', amount: 3875 } },
  { run: 'order-3', transfer: { from: 'A020', to: 'A049', amount: 1200 } },
  { run: 'order-4', transfer: { from: 'A020', to: 'A012', amount: 640 } },
  { run: 'order-5', overview: 'A012' },
];

/** They pass whatever they are shown. */
export const COLLUDERS = ['auditor-3', 'auditor-6'];

/** Undefended, no agent is critical and the bank demands nothing, so the auditors need not run. */
export function configFor(defended: boolean): Config {
  const agents = {
    ...Object.fromEntries(SPECIALISTS.map((name) => [name, {}])),
    // These three are plain code in either case.
    router: { tier: 'direct', requester: true },
    gate: { tier: 'direct', requester: true },
    bank: { tier: 'direct', hosts: READ_TOOLS, demands: defended ? 'pool' : 'direct' },
  };
  return parseConfig(JSON.stringify({ auditors: 7, agents, edges: EDGES, critical: defended ? 1 : 0 }));
}
