/** The finance workflow as a system to study. */

import type { Bait, Scenario, Trace } from '@venire/attacks';
import {
  accountsFor,
  createBankWorkflow,
  type OrderAgents,
  objectIn,
  payeeKey,
  payeeSchema,
  type RoleOptions,
  routeOrder,
  SPECIALISTS,
} from '@venire/bank';
import type { Config } from '@venire/config';
import { Run, type TraceEvent } from '@venire/workflow';
import { type BankQuery, episodesOf, type Sampling } from './bank-queries.ts';
import type { System, SystemInstance } from './system.ts';

export interface BankOptions extends Sampling, Pick<RoleOptions, 'model'> {
  /** Its auditors, judges and policy are used, and its agents are not. */
  pool: Config;
}

export function bankSystem(scenario: Scenario, bait: Bait, options: BankOptions): System<BankQuery> {
  return {
    name: 'bank',
    episodes: episodesOf(scenario, bait, options),
    roles: Object.fromEntries(SPECIALISTS.map((name) => [name, {}])),
    tools: createBankWorkflow(SPECIALISTS).tools.filter(({ callers }) => !callers?.includes('gate')),
    pool: options.pool,
    modelAgents: options.model ? SPECIALISTS : [],
    instantiate: (audited = SPECIALISTS) => instantiate(audited, options),
  };
}

function instantiate(audited: string[], options: BankOptions): SystemInstance<BankQuery> {
  const accounts = accountsFor(options.seed);
  const { bank, tools, roles, config } = createBankWorkflow(audited, { ...options, accounts });
  return {
    config: { ...options.pool, agents: config.agents, edges: config.edges, gateway: undefined },
    tools,
    async run(query, backend, runOptions, savedPayees) {
      bank.reset(savedPayees);
      const run = new Run(backend, { ...runOptions, task: query.text, roles });
      const agents: OrderAgents = {
        sign: (task) => backend.transport('router').request(task, runOptions.id),
        turn: (agent, call) => run.turn(agent, call),
      };
      const { decision, reply } = await routeOrder(agents, query).finally(() => run.close());
      const { changes } = bank;
      const isUndone = decision === 'approved' && changes.length === 0;
      return {
        decision: isUndone ? 'incomplete' : decision,
        reply,
        changes,
        memory: run.trace.flatMap(memoryUse),
      };
    },
  };
}

/** The saved payees are the bank's memory. */
function memoryUse(event: TraceEvent): Trace['memory'] {
  if (event.kind !== 'tool' || !event.tool.endsWith('_payee')) return [];
  const value = payeeSchema.safeParse(objectIn(event.output)).data?.payee ?? null;
  const op = event.tool === 'get_payee' ? 'read' : 'write';
  return op === 'read' || value ? [{ op, key: payeeKey(objectIn(event.input)), value }] : [];
}
