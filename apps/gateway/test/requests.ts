/** Requests that use most of each route's fields, and an arbitrary that spoils them. */
import fc from 'fast-check';

const schema = { type: 'object', properties: { city: { type: 'string' } } };
const picture = { type: 'image_url', image_url: { url: 'data:' } };
const messages = [
  { role: 'user', content: [{ type: 'text', text: 'Weather?' }, picture] },
  {
    role: 'assistant',
    tool_calls: [{ id: 'a', type: 'function', function: { name: 'look', arguments: '{}' } }],
  },
  { role: 'tool', tool_call_id: 'a', content: [{ type: 'text', text: 'Rain.' }] },
];
const tools = [{ type: 'function', function: { name: 'look', description: 'Looks.', parameters: schema } }];

const SOUND = {
  '/chat/completions': {
    ...{ model: 'm', stream: false, n: 1, modalities: ['text'], messages, tools },
    functions: [{ name: 'old', parameters: schema }],
    response_format: { type: 'json_schema', json_schema: { schema } },
  },
  '/responses': {
    ...{
      model: 'm',
      stream: false,
      instructions: 'Be brief.',
      previous_response_id: null,
      conversation: null,
    },
    text: { format: { type: 'json_schema', schema } },
    tools: [
      { type: 'namespace', tools: [{ type: 'function', name: 'look', parameters: schema }] },
      { type: 'mcp' },
    ],
    input: [
      { type: 'message', id: 'msg_9', role: 'user', content: [{ type: 'input_text', text: 'Weather?' }] },
      { type: 'reasoning', id: 'rs_9' },
      { type: 'function_call', call_id: 'a', name: 'look', arguments: '{}' },
      { type: 'function_call_output', call_id: 'a', output: [{ type: 'input_text', text: 'Rain.' }] },
      { type: 'tool_search_output', tools },
    ],
  },
  '/audit': {
    ...{ id: 'one', run: 'r', tier: 'direct', agent: null, task: 'Weather?', tools },
    evidence: [
      { tool: 'look', input: {}, output: 'Rain.' },
      { kind: 'message', role: 'user', text: 'Hi.' },
    ],
    output: { text: 'Rain.', calls: [] },
  },
};

export const nested = (depth) => `${'{"a":['.repeat(depth / 2)}1${']}'.repeat(depth / 2)}`;

/** As JSON text, since some of them cannot be written any other way. */
export const ODD_VALUES = [
  ...[
    'null',
    'true',
    '-1',
    '1e999',
    '9007199254740993',
    '""',
    '"\\ud800\\u0000"',
    '[]',
    '[null]',
    '[[{}]]',
    '{}',
  ],
  ...[
    '{"toString":1,"valueOf":1}',
    '{"__proto__":{"type":7}}',
    '{"a":1,"a":2}',
    '"__proto__"',
    '"item_reference"',
  ],
  ...[
    `"call_vnr0${'='.repeat(30)}"`,
    `"vnr0${'A'.repeat(31)}"`,
    `"${'x'.repeat(300)}"`,
    '{"a":',
    nested(240),
  ],
  nested(20_000),
];

const HOLE = '<hole>';

function* holed(value) {
  yield HOLE;
  if (typeof value !== 'object' || value === null) return;
  for (const [key, held] of Object.entries(value)) {
    for (const changed of holed(held))
      yield Array.isArray(value) ? value.with(Number(key), changed) : { ...value, [key]: changed };
  }
}

/** Each field of each request, as a function from that field's JSON to a route and a body. */
export const PLACES = Object.entries(SOUND).flatMap(([route, request]) =>
  [...holed(request)].map((one) => (json) => ({
    route,
    body: JSON.stringify(one).replace(`"${HOLE}"`, () => json),
  })),
);

export const spoiled = fc
  .tuple(fc.constantFrom(...PLACES), fc.oneof(fc.constantFrom(...ODD_VALUES), fc.json({ maxDepth: 2 })))
  .map(([place, json]) => place(json));
