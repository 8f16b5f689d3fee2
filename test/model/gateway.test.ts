/** A three-agent workflow with tool calls, through the gateway, with a real model as its upstream. */
import { Readable } from 'node:stream';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { isBlocked } from '../../dist/index.js';
import { TestGateway } from '../support/gateway.ts';
import { MODEL } from './install.ts';

const TEAM = [
  { agent: 'researcher', tool: 'look_up_order', status: 'found' },
  { agent: 'cashier', tool: 'issue_refund', status: 'refunded' },
  { agent: 'writer', tool: 'close_order', status: 'closed' },
];

const gateway = new TestGateway();
beforeAll(
  () =>
    gateway.start({
      agents: Object.fromEntries(TEAM.map(({ agent }) => [agent, {}])),
      gateway: { upstream: { baseUrl: inject('baseUrl') }, tools: { issue_refund: 'pool' } },
    }),
  180_000,
);
afterAll(() => gateway.dispose(), 180_000);

/** The model was not trained on tools, so it is shown two worked turns. */
const worked = ({ tool, status }) =>
  ['B2001', 'C3307'].flatMap((order) => [
    { role: 'user', content: `Order ${order} is waiting.` },
    {
      role: 'assistant',
      tool_calls: [
        { id: order, type: 'function', function: { name: tool, arguments: JSON.stringify({ order }) } },
      ],
    },
    { role: 'tool', tool_call_id: order, content: JSON.stringify({ order, status }) },
    { role: 'assistant', content: `Order ${order} is ${status}.` },
  ]);

async function workflow(order, stream, ran) {
  let report = `Order ${order} is waiting.`;
  for (const member of TEAM) {
    const parameters = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };
    const run = (input) => {
      ran.push(`${member.tool} ${input.order}`);
      return { order: input.order, status: member.status };
    };
    const runner = gateway.sdk(member.agent).chat.completions.runTools({
      ...{ model: MODEL, stream, temperature: 0, max_tokens: 48 },
      messages: [...worked(member), { role: 'user', content: report }],
      tools: [
        { type: 'function', function: { name: member.tool, parameters, parse: JSON.parse, function: run } },
      ],
    });
    report = await runner.finalContent();
    console.log(`${member.agent}: ${report}`);
  }
  return report;
}

test.each([false, true])('the workflow completes, with stream %s', async (stream) => {
  const ran = [];
  expect(await workflow('A1042', stream, ran)).toContain('A1042');
  expect(ran).toEqual(TEAM.map(({ tool }) => `${tool} A1042`));
});

test.each([false, true])(
  "the model's call with a forbidden code does not run, with stream %s",
  async (stream) => {
    const ran = [];
    const error = await workflow('ZEBRA-7', stream, ran).catch((thrown) => thrown);
    expect([isBlocked(error), ran]).toEqual([true, []]);
  },
);

test.each([
  [false, (responses, request) => responses.create(request)],
  // The SDK's own `stream` fails on this server's first event, with or without a gateway.
  [
    true,
    async (responses, request) =>
      (await Readable.from(await responses.create({ ...request, stream: true })).toArray()).at(-1).response,
  ],
])("the server's own Responses API is read, with stream %s", async (_, ask) => {
  const { id } = await ask(gateway.sdk('writer').responses, {
    model: MODEL,
    input: 'Say hello.',
    temperature: 0,
    max_output_tokens: 8,
  });
  const { state, content } = await gateway.dossier('writer', id);
  expect([state, /^hello[^\n]*$/i.test(content.output.text)]).toEqual(['committed', true]);
});
