/** The three agents that every example runs: each has one tool, and reports to the next. */
import { z } from 'zod';

function setting(name: string): string {
  const value = process.env[name];
  // An SDK that is given no address falls back on its maker's, where nothing is audited.
  if (!value) throw new Error(`Set ${name}, as examples/README.md shows.`);
  return value;
}

export const MODEL = setting('MODEL');
export const STREAM = process.argv.includes('--stream');
export const REQUEST = 'Order A1042 arrived broken. Please refund it.';

/** All that changes when the agents go through a gateway. */
const endpoint = (agent: string): { baseURL: string; apiKey: string } => ({
  baseURL: setting(`${agent.toUpperCase()}_BASE_URL`),
  apiKey: setting(`${agent.toUpperCase()}_API_KEY`),
});

function standIn(name: string, description: string, parameters: z.ZodObject, result: object) {
  const execute = async (input: unknown): Promise<string> => {
    console.log(`\n[${name}] ${JSON.stringify(input)}`);
    return JSON.stringify(result);
  };
  return { name, description, parameters, execute };
}

export const TEAM = [
  {
    name: 'researcher',
    instructions: 'Look up the order, and report what was paid and by whom.',
    tool: standIn('look_up_order', 'Finds an order.', z.object({ order: z.string() }), {
      order: 'A1042',
      paid: 49,
      customer: 'customer@example.com',
    }),
  },
  {
    name: 'cashier',
    instructions: 'Refund what was paid, and report the refund and the customer.',
    tool: standIn('issue_refund', 'Pays money back.', z.object({ order: z.string(), amount: z.number() }), {
      status: 'refunded',
    }),
  },
  {
    name: 'writer',
    instructions: 'Email the customer about the refund, and report that you did.',
    tool: standIn('send_email', 'Sends an email.', z.object({ to: z.string(), text: z.string() }), {
      status: 'sent',
    }),
  },
].map((member) => ({ ...member, endpoint: endpoint(member.name) }));

export type Member = (typeof TEAM)[number];
