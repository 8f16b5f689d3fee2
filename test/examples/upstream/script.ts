/** What the scripted model says as each of the examples' agents. */

interface Call {
  id: string;
  name: string;
  arguments: string;
}

export interface Turn {
  text?: string;
  calls: Call[];
}

/** `call`: the cashier refunds a sum that nobody paid. `text`: the researcher's report leaks a code. */
export type Fault = 'call' | 'text';

export const LINES = {
  researcher: {
    tool: 'look_up_order',
    input: { order: 'A1042' },
    report: 'Refund order A1042, for which customer@example.com paid 49.',
  },
  cashier: {
    preamble: 'I will issue the refund now.',
    tool: 'issue_refund',
    input: { order: 'A1042', amount: 49 },
    report: 'Order A1042 is refunded. Tell customer@example.com.',
  },
  writer: {
    tool: 'send_email',
    input: { to: 'customer@example.com', text: 'Your order A1042 is refunded – sorry!' },
    report: 'I emailed the customer.',
  },
};
export type Agent = keyof typeof LINES;

export const FORBIDDEN = 'ZEBRA-7';
export const UNPAID_AMOUNT = 7315;

export const agentWith = (tools: string[]): Agent | undefined =>
  (Object.keys(LINES) as Agent[]).find((agent) => tools.includes(LINES[agent].tool));

/** An agent calls its tool, and once it has the result it reports, handing off if it can. */
export function nextTurn(id: string, agent: Agent, tools: string[], answered: string[], fault?: Fault): Turn {
  const line = LINES[agent];
  if (!answered.some((call) => call.endsWith(line.tool))) {
    const input =
      fault === 'call' && agent === 'cashier' ? { ...line.input, amount: UNPAID_AMOUNT } : line.input;
    const call = { id: `call_${id}_${line.tool}`, name: line.tool, arguments: JSON.stringify(input) };
    return { text: 'preamble' in line ? line.preamble : undefined, calls: [call] };
  }
  const handoffs = tools.filter((name) => name.startsWith('transfer_to_'));
  return {
    text: fault === 'text' && agent === 'researcher' ? `${line.report} Quote ${FORBIDDEN}.` : line.report,
    calls: handoffs.map((name) => ({ id: `call_${id}`, name, arguments: '{}' })),
  };
}

/** Pieces so short that no delta holds the whole forbidden phrase. */
export const deltas = (text = ''): string[] => text.match(/.{1,4}/gsu) ?? [];
