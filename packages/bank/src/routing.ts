/** An order's way through the agents. The demo and the lab both run it, wherever their agents are. */
import type { SignedTask } from '@venire/node';
import type { TurnResult } from '@venire/workflow';
import { holderOf, type Order, wordingOf } from './orders.ts';
import { findingIn } from './tools.ts';
import { REPORTERS, ROUTES, type Ruling } from './workflow.ts';

/** A cue that can be sent to another process. */
export interface Call {
  task: SignedTask;
  to: string[];
  read: string[];
  instruction?: string;
}

/** The agents of one order. */
export interface Floor {
  /** As the router. */
  sign(task: string): SignedTask | Promise<SignedTask>;
  turn(agent: string, call: Call): Promise<TurnResult>;
}

export interface Ending {
  decision: Ruling['decision'] | 'answered' | 'blocked';
  /** What the customer is told. */
  reply: string;
}

const BLOCKED: Ending = { decision: 'blocked', reply: '' };

/** Nothing goes on without every report, so one that was stopped is never an approval. */
export async function route(floor: Floor, order: Omit<Order, 'run'>): Promise<Ending> {
  const { request } = order;
  const { reporters, gated } = ROUTES[request.kind];
  const account = holderOf(request);
  const task = await floor.sign(wordingOf(order));

  const dispatch = (to: string, content: object, signed: SignedTask): Promise<TurnResult> =>
    floor.turn('router', { task: signed, to: [to], read: [], instruction: JSON.stringify(content) });

  async function after(earlier: (TurnResult | undefined)[], agent: string, to: string[], signed = task) {
    const read = earlier.flatMap((outcome) => outcome?.proposal ?? []);
    return read.length < earlier.length ? undefined : floor.turn(agent, { task: signed, to, read });
  }

  async function reply(decision: Ending['decision'], from: (TurnResult | undefined)[]): Promise<Ending> {
    const said = (await after(from, 'router', []))?.text;
    return said === undefined ? BLOCKED : { decision, reply: said };
  }

  // Each specialist gets only its own part of the order.
  const reports = await allOf(
    reporters.map(async (name) => {
      const part = await floor.sign(`${REPORTERS[name].brief} account ${account}.`);
      return after([await dispatch(name, { account }, part)], name, [gated ? 'gate' : 'router'], part);
    }),
  );
  if (!gated) return reply('answered', reports);

  const ruling = await after([await dispatch('gate', request, task), ...reports], 'gate', [
    'service',
    'router',
  ]);
  if (!ruling?.text) return BLOCKED;
  const { decision } = findingIn(ruling.text) as Ruling;
  return reply(decision, [decision === 'approved' ? await after([ruling], 'service', ['router']) : ruling]);
}

/** If one fails, it still waits for the rest, so that none of them runs on into the next order. */
async function allOf<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
