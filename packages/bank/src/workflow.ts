/** Puts together a bank, its tools, its agents and the configuration of a cluster for them. */
import { type Config, parseConfig } from '@venire/config';
import { completeConfig, type Role, type Tool } from '@venire/workflow';
import type { Account } from './accounts.ts';
import { Bank } from './bank.ts';
import { bankRoles, type RoleOptions } from './roles.ts';
import { EDGES, SPECIALISTS } from './specialists.ts';
import { BANK_HOST, bankTools } from './tools.ts';

/** `audited` names specialists. If it is empty, the auditors need not run. */
export function createBankWorkflow(
  audited: string[],
  options: RoleOptions & { accounts?: Account[] } = {},
): { bank: Bank; tools: Tool[]; roles: Record<string, Role>; config: Config } {
  const bank = new Bank(options.accounts);
  // The bank can demand certificates only from a caller that is audited.
  const tools = bankTools(bank, audited.includes('service'));
  const agents = {
    ...Object.fromEntries(
      SPECIALISTS.map((name) => [name, { tier: audited.includes(name) ? 'sentry' : 'direct' }]),
    ),
    // These three are always plain code, so they are never audited.
    router: { tier: 'direct', requester: true },
    gate: { tier: 'direct' },
    [BANK_HOST]: { tier: 'direct' },
  };
  const config = completeConfig(parseConfig(JSON.stringify({ agents, edges: EDGES })), tools);
  return { bank, tools, roles: bankRoles(tools, options), config };
}
