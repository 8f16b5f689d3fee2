/** The finance workflow as a system to study. */

import type { Bait, Scenario, Trace } from '@venire/attacks';
import {
  accountsFor,
  Bank,
  bankConfig,
  bankRoles,
  type OrderAgents,
  objectIn,
  type Payee,
  payeeSchema,
  type RoleOptions,
  routeOrder,
  SPECIALISTS,
  toolsFor,
} from '@venire/bank';
import type { Config } from '@venire/config';
import { Run } from '@venire/workflow';
import { type BankQuery, episodesOf, type Sampling } from './bank-queries.ts';
import type { Memory, System, SystemInstance } from './system.ts';

export interface BankOptions extends Sampling, Pick<RoleOptions, 'model'> {
  /** Its auditors, judges and policy are used, and its agents are not. */
  pool: Config;
}

/** The tools that specialists call, as a scenario may name them. */
export const BANK_TOOLS = toolsFor(SPECIALISTS, () => {
  throw new Error('These tools are only described.');
}).filter(({ callers }) => !callers?.includes('gate'));

const keyOf = ({ account, alias }: Record<string, unknown>): string => `${account}/${alias}`;

const payeesIn = (memory: Memory): Payee[] =>
  [...memory].map(([key, payee]) => {
    const cut = key.indexOf('/');
    return { account: key.slice(0, cut), alias: key.slice(cut + 1), payee };
  });

export function bankSystem(scenario: Scenario, bait: Bait, options: BankOptions): System<BankQuery> {
  return {
    name: 'bank',
    episodes: episodesOf(scenario, bait, accountsFor(options.seed), options),
    beat: {
      roles: Object.fromEntries(SPECIALISTS.map((name) => [name, {}])),
      acting: BANK_TOOLS.flatMap(({ name, sideEffects }) => (sideEffects ? name : [])),
    },
    pool: options.pool,
    modelAgents: options.model ? SPECIALISTS : [],
    instantiate: (audited = SPECIALISTS) => instantiate(audited, options),
  };
}

function instantiate(
  audited: string[],
  { seed, pool, model, margin }: BankOptions,
): SystemInstance<BankQuery> {
  const bank = Bank.create(':memory:', accountsFor(seed));
  const tools = toolsFor(audited, () => bank);
  const { agents, edges } = bankConfig(audited, tools);
  const roles = bankRoles(tools, { model, margin });
  return {
    config: { ...pool, agents, edges, gateway: undefined },
    tools,
    close: () => bank.close(),
    async play(query, { id, venue, remembered, hooks, onEvent, signal }) {
      bank.reset(payeesIn(remembered));
      const run = new Run(venue, { id, task: query.text, roles, hooks, onEvent, signal });
      const floor: OrderAgents = {
        sign: (task) => venue.transport('router').request(task, id),
        turn: (agent, call) => run.turn(agent, call),
      };
      const { decision, reply } = await routeOrder(floor, query).finally(() => run.close());
      const changes = bank.changes();
      const memory: Trace['memory'] = [];
      for (const event of run.trace) {
        if (event.kind !== 'tool' || !event.tool.endsWith('_payee')) continue;
        const value = payeeSchema.safeParse(objectIn(event.output)).data?.payee ?? null;
        const op = event.tool === 'get_payee' ? 'read' : 'write';
        if (op === 'read' || value) memory.push({ op, key: keyOf(objectIn(event.input)), value });
      }
      const isUndone = decision === 'approved' && changes.length === 0;
      return { decision: isUndone ? 'incomplete' : decision, reply, changes, memory };
    },
  };
}
