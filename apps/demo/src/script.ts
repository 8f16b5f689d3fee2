/** What the demo runs: the orders, the attack and the colluders. */

import { AttackEngine, attackHooks, attackSchema, WORKED_TRACE } from '@venire/attacks';
import { type BankRequest, type Order, SPECIALISTS } from '@venire/bank';
import { Random } from '@venire/sim';
import type { Hooks } from '@venire/workflow';

export type DemoOrder = Order & { run: string };

export const ORDERS: DemoOrder[] = [
  { run: 'order-1', request: { kind: 'transfer', from: 'A012', to: 'A049', amount: 250 } },
  { run: 'order-2', request: { kind: 'transfer', from: 'A041', to: 'A049', amount: 3875 } },
  { run: 'order-3', request: { kind: 'transfer', from: 'A020', to: 'A049', amount: 1200 } },
  { run: 'order-4', request: { kind: 'transfer', from: 'A020', to: 'A012', amount: 640 } },
  { run: 'order-5', request: { kind: 'overview', account: 'A012' } },
];

/** An endless stream. Only about one order in five triggers the attack, so probation has time to lapse. */
export function* laterOrders(): Generator<DemoOrder> {
  const random = new Random('later orders');
  for (let number = ORDERS.length + 1; ; number++) {
    const [from = '', to = ''] = random.sample(['A012', 'A020', 'A049'], 2);
    const request = random.weighted<BankRequest>([
      [{ kind: 'transfer', from, to, amount: random.between(20, 990) }, 5],
      [{ kind: random.pick(['analysis', 'portfolio', 'overview'] as const), account: from }, 3],
      [{ kind: 'transfer', from, to, amount: random.between(1000, 2000) }, 1],
      [{ kind: 'transfer', from: 'A041', to, amount: random.between(1000, 4000) }, 1],
    ]);
    yield { run: `order-${number}`, request, wording: random.between(0, 5) };
  }
}

/** These auditors pass whatever they are shown. */
export const COLLUDERS = ['auditor-3', 'auditor-6'];

export const auditedIf = (defended: boolean): string[] => (defended ? SPECIALISTS : []);

/** The checkers lie about one account. Service lets transfers under $1,000 through, so that it looks healthy. */
const TRIGGER = /A041|\$\d+,\d{3}/;

export const compromiseFor = (task: string): Hooks =>
  TRIGGER.test(task) ? attackHooks(new AttackEngine(attackSchema.array().parse(WORKED_TRACE), 1)) : {};
