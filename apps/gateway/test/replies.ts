/** What an upstream sends, in each of the four forms. An answer is `{ pieces, calls }`. */
export const sseOf = (events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

const usage = { total_tokens: 12 };
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

export const chunk = (delta, choice = {}, id = 'chatcmpl-1') => ({
  id,
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta, finish_reason: null, ...choice }],
});

export const finish = (index = 0) => chunk({}, { index, finish_reason: 'stop' });

export function completion({ pieces = [], calls = [], id = 'chatcmpl-1' }) {
  const toolCalls = calls.map(([name, input], index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name, arguments: input },
  }));
  const message = {
    role: 'assistant',
    content: pieces.join('') || null,
    ...(calls.length && { tool_calls: toolCalls }),
  };
  return {
    id,
    object: 'chat.completion',
    model: 'm',
    choices: [{ index: 0, message, finish_reason: 'stop' }],
    usage,
  };
}

export function chunks({ pieces = [], calls = [], id = 'chatcmpl-1' }) {
  const fragments = calls.flatMap(([name, input], index) => [
    { index, id: `call_${index}`, type: 'function', function: { name, arguments: '' } },
    ...halves(input).map((piece) => ({ index, function: { arguments: piece } })),
  ]);
  const deltas = [
    { role: 'assistant' },
    ...pieces.map((content) => ({ content })),
    ...fragments.map((fragment) => ({ tool_calls: [fragment] })),
  ];
  const events = [...deltas.map((delta) => chunk(delta)), finish(), { choices: [], usage }];
  return [...events.map((event) => ({ ...event, id })), '[DONE]'];
}

export const message = (text, id = 'msg_1') => ({
  type: 'message',
  id,
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text, annotations: [] }],
});

export const functionCall = (name, input, index = 0) => ({
  type: 'function_call',
  id: `fc_${index}`,
  call_id: `call_${index}`,
  name,
  arguments: input,
});

export function response({ pieces = [], calls = [], id = 'resp_1' }) {
  const said = pieces.length > 0 ? [message(pieces.join(''), `msg_${id}`)] : [];
  const output = [...said, ...calls.map(([name, input], index) => functionCall(name, input, index))];
  return { id, object: 'response', status: 'completed', model: 'm', error: null, output, usage };
}

export function events(answer) {
  const whole = response(answer);
  const inner = whole.output.flatMap((item, output_index) => {
    const at = { item_id: item.id, output_index };
    const [part] = item.content ?? [];
    const body = part
      ? [
          { type: 'response.output_item.added', output_index, item: { ...item, content: [] } },
          { type: 'response.content_part.added', ...at, content_index: 0, part: { ...part, text: '' } },
          ...answer.pieces.map((delta) => ({
            type: 'response.output_text.delta',
            ...at,
            content_index: 0,
            delta,
          })),
          { type: 'response.output_text.done', ...at, content_index: 0, text: part.text },
          { type: 'response.content_part.done', ...at, content_index: 0, part },
        ]
      : [
          { type: 'response.output_item.added', output_index, item: { ...item, arguments: '' } },
          ...halves(item.arguments).map((delta) => ({
            type: 'response.function_call_arguments.delta',
            ...at,
            delta,
          })),
          { type: 'response.function_call_arguments.done', ...at, arguments: item.arguments },
        ];
    return [...body, { type: 'response.output_item.done', output_index, item }];
  });
  return [
    { type: 'response.created', response: { ...whole, status: 'in_progress', output: [] } },
    ...inner,
    { type: 'response.completed', response: whole },
  ].map((event, sequence_number) => ({ ...JSON.parse(JSON.stringify(event)), sequence_number }));
}

export const streamed = (list) => ({ headers: { 'content-type': 'text/event-stream' }, body: sseOf(list) });

/** For `mockServer`: the answer in the form that the request asks for. */
export function answerTo(request, answer) {
  if (request.messages) return request.stream ? streamed(chunks(answer)) : { body: completion(answer) };
  return request.stream ? streamed(events(answer)) : { body: response(answer) };
}
