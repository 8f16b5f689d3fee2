import { type Config, parseConfig } from '@venire/config';
import { completeConfig, type Tool } from '@venire/workflow';
import type { Bank } from './bank.ts';
import { BANK_HOST, bankTools } from './tools.ts';
import { EDGES, SPECIALISTS } from './workflow.ts';

/** A tool with side effects demands the pool, so the bank can ask for that only if customer service is audited. */
export const toolsFor = (audited: string[], bank: () => Bank): Tool[] =>
  bankTools(bank).map((tool) => (audited.includes('service') ? tool : { ...tool, sideEffects: false }));

/** With nobody audited, the auditors need not run. */
export function bankConfig(audited: string[], tools: Tool[]): Config {
  const agents = {
    ...Object.fromEntries(
      SPECIALISTS.map((name) => [name, { tier: audited.includes(name) ? 'sentry' : 'direct' }]),
    ),
    // These three are plain code in any case.
    router: { tier: 'direct', requester: true },
    gate: { tier: 'direct' },
    [BANK_HOST]: { tier: 'direct' },
  };
  return completeConfig(parseConfig(JSON.stringify({ agents, edges: EDGES })), tools);
}
