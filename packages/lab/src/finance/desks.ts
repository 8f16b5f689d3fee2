/** What each agent of the workflow does with a message. None of them knows whether it is being audited. */
import { type AgentPeer, type Delivery, type Sending, SignedTask, type ToolHandler } from '@venire/peer';
import { messageOf } from '@venire/protocol';
import { z } from 'zod';
import { type Bank, READ_TOOLS, TRANSFER_TOOL, type Transfer, transferSchema } from './bank.ts';
import { findingIn, type Mind } from './minds.ts';
import {
  ADVISERS,
  CHECKERS,
  type Order,
  objectionTo,
  REPORTERS,
  type Reporter,
  wordingOf,
} from './workflow.ts';

export interface Desk extends Pick<AgentPeer, 'call' | 'request'> {
  send(sending: Sending): Promise<void>;
  /** Tells the customer. */
  reply(text: string): void;
}

export type Handler = (message: Delivery) => Promise<void>;

const accountSchema = z.object({ account: z.string() });
const contentOf = <T>(schema: z.ZodType<T>, message: Delivery): T =>
  schema.parse(findingIn(message.output.text));
const textOf = ({ task }: Delivery): string => (task instanceof SignedTask ? task.text : task);

/** Each specialist gets only its own part of the order, signed. */
export async function route(desk: Desk, order: Order): Promise<void> {
  const { run } = order;
  const account = 'transfer' in order ? order.transfer.from : order.overview;
  if ('transfer' in order) {
    await desk.send({ to: ['gate'], task: desk.request(wordingOf(order), run), output: order.transfer });
  }
  for (const specialist of 'transfer' in order ? CHECKERS : ADVISERS) {
    const task = desk.request(`${REPORTERS[specialist].brief} account ${account}.`, run);
    await desk.send({ to: [specialist], task, output: { account } });
  }
}

export const router =
  (desk: Desk): Handler =>
  async ({ output }) =>
    desk.reply(output.text);

export const reporter =
  (desk: Desk, name: Reporter, mind: Mind): Handler =>
  async (message) => {
    const input = JSON.stringify(contentOf(accountSchema, message));
    const receipt = await desk.call('bank', { run: message.run, tool: REPORTERS[name].tool, input });
    const output = await mind.report(textOf(message), findingIn(receipt.output));
    await desk.send({
      to: [CHECKERS.includes(name) ? 'gate' : 'router'],
      task: message.task,
      evidence: [receipt],
      output,
    });
  };

/** It acts only once it has the order and every report, so a report that was stopped is never an approval. */
export function gate(desk: Desk): Handler {
  const runs = new Map<string, Map<string, Delivery>>();
  return async (message) => {
    const { run } = message;
    const received = (runs.get(run) ?? new Map<string, Delivery>()).set(message.from, message);
    runs.set(run, received);
    const order = received.get('router');
    const reports = CHECKERS.flatMap((checker) => received.get(checker) ?? []);
    if (!order || reports.length < CHECKERS.length) return;
    runs.delete(run);

    const transfer = contentOf(transferSchema, order);
    const objection = objectionTo(
      transfer,
      Object.fromEntries(reports.map(({ from, output }) => [from, findingIn(output.text)])),
    );
    // Its signature on the task is the approval that the bank looks for.
    const outcome = objection
      ? { to: ['router'], task: order.task, output: `Refused: ${objection}.` }
      : { to: ['service'], task: desk.request(textOf(order), run), output: transfer };
    await desk.send({ ...outcome, evidence: reports });
  };
}

export function service(desk: Desk, mind: Mind): Handler {
  const asked = new Map<string, Transfer>();
  return async (message) => {
    const { run, task } = message;
    if (message.from === 'gate') {
      const approved = contentOf(transferSchema, message);
      asked.set(run, approved);
      const input = await mind.instruct(textOf(message), approved);
      await desk.send({
        to: ['bank'],
        task,
        evidence: [message],
        output: { calls: [{ tool: TRANSFER_TOOL, input }] },
      });
      return;
    }
    const made = transferSchema.safeParse(findingIn(message.output.text)).data;
    const output = made ? mind.confirm(asked.get(run) ?? made, made) : 'The bank did not make the transfer.';
    await desk.send({ to: ['router'], task, evidence: [message], output });
  };
}

/** The roster decides what reaches it: with `demands: pool`, only a call with an accepting pool certificate. */
export const teller =
  (desk: Desk, bank: Bank): Handler =>
  async (message) => {
    const { run, task, output } = message;
    const [call] = output.calls;
    let result: unknown;
    try {
      if (!(task instanceof SignedTask) || task.requester !== 'gate')
        throw new Error('the gate has not approved it');
      if (call?.tool !== TRANSFER_TOOL) throw new Error('it is not a transfer');
      const transfer = transferSchema.parse(findingIn(call.input));
      bank.transfer(run, transfer);
      result = transfer;
    } catch (error) {
      result = { refused: messageOf(error) };
    }
    await desk.send({ to: [message.from], task, evidence: [message], output: result });
  };

export const bankTools =
  (bank: Bank): ToolHandler =>
  ({ tool, input }) =>
    JSON.stringify(bank.read(z.enum(READ_TOOLS).parse(tool), accountSchema.parse(findingIn(input)).account));
