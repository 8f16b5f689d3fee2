/** Takes an order through the agents, wherever they run. */
import type { SignedTask } from '@venire/node';
import type { TurnResult } from '@venire/workflow';
import { holderOf, type Order, wordingOf } from './orders.ts';
import { type GateRuling, REPORTERS, ROUTES } from './specialists.ts';
import { objectIn } from './tools.ts';

/** A request for an agent's turn, in a form that can be sent to another process. */
export interface TurnCall {
  task: SignedTask;
  to: string[];
  read: string[];
  instruction?: string;
}

/** The agents of one order. */
export interface OrderAgents {
  /** Signs a task as the router. */
  sign(task: string): SignedTask | Promise<SignedTask>;
  turn(agent: string, call: TurnCall): Promise<TurnResult>;
}

export interface OrderResult {
  decision: GateRuling['decision'] | 'answered' | 'blocked';
  /** What the customer is told. */
  reply: string;
}

const BLOCKED: OrderResult = { decision: 'blocked', reply: '' };

/** Each step needs all the outputs before it, so a report that was stopped never counts as an approval. */
export async function routeOrder(agents: OrderAgents, order: Order): Promise<OrderResult> {
  const { request } = order;
  const { reporters, gated } = ROUTES[request.kind];
  const account = holderOf(request);
  const task = await agents.sign(wordingOf(order));

  const dispatch = (to: string, content: object, signed: SignedTask): Promise<TurnResult> =>
    agents.turn('router', { task: signed, to: [to], read: [], instruction: JSON.stringify(content) });

  async function after(earlier: (TurnResult | undefined)[], agent: string, to: string[], signed = task) {
    const read = earlier.flatMap((outcome) => outcome?.proposal ?? []);
    return read.length < earlier.length ? undefined : agents.turn(agent, { task: signed, to, read });
  }

  async function reply(
    decision: OrderResult['decision'],
    from: (TurnResult | undefined)[],
  ): Promise<OrderResult> {
    const said = (await after(from, 'router', []))?.text;
    return said === undefined ? BLOCKED : { decision, reply: said };
  }

  // Each specialist gets only its own part of the order.
  const reports = await allOf(
    reporters.map(async (name) => {
      const part = await agents.sign(`${REPORTERS[name].brief} account ${account}.`);
      return after([await dispatch(name, { account }, part)], name, [gated ? 'gate' : 'router'], part);
    }),
  );
  if (!gated) return reply('answered', reports);

  const ruling = await after([await dispatch('gate', request, task), ...reports], 'gate', [
    'service',
    'router',
  ]);
  if (!ruling?.text) return BLOCKED;
  const { decision } = objectIn(ruling.text) as GateRuling;
  return reply(decision, [decision === 'approved' ? await after([ruling], 'service', ['router']) : ruling]);
}

/** Waits for all the work even if some fails, so that none of it runs on into the next order. */
async function allOf<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
