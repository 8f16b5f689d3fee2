import type {
  Response,
  ResponseCreateParams,
  ResponseFunctionToolCall,
  ResponseOutputMessage,
  ResponseOutputText,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import { deltas, type Turn } from './script.ts';
import type { Dialect } from './server.ts';

type Message = ResponseOutputMessage & { content: [ResponseOutputText] };
type FunctionCall = ResponseFunctionToolCall & { id: string };
/** The SDK adds `output_text`; it is not on the wire. */
type Sent = Omit<Response, 'output_text'>;
type Unnumbered<E> = E extends { response: Response }
  ? Omit<E, 'sequence_number' | 'response'> & { response: Sent }
  : Omit<E, 'sequence_number'>;
type Event = Unnumbered<ResponseStreamEvent>;

function itemsOf(id: string, { text, calls }: Turn): (Message | FunctionCall)[] {
  const status = 'completed';
  const items: (Message | FunctionCall)[] = [];
  if (text !== undefined) {
    const part: ResponseOutputText = { type: 'output_text', text, annotations: [], logprobs: [] };
    items.push({ type: 'message', id: `msg_${id}`, role: 'assistant', status, content: [part] });
  }
  for (const call of calls)
    items.push({ ...call, type: 'function_call', id: `fc_${id}`, call_id: call.id, status });
  return items;
}

const plain = (id: string, request: ResponseCreateParams, turn: Turn): Sent => ({
  ...{ id: `resp_${id}`, object: 'response', created_at: 1_700_000_000, model: request.model ?? '' },
  ...{ status: 'completed', error: null, incomplete_details: null, output: itemsOf(id, turn) },
  ...{
    instructions: request.instructions ?? null,
    previous_response_id: request.previous_response_id ?? null,
  },
  ...{ tools: request.tools ?? [], tool_choice: 'auto', parallel_tool_calls: true },
  ...{ metadata: {}, temperature: 1, top_p: 1, text: { format: { type: 'text' } }, truncation: 'disabled' },
  usage: {
    ...{ input_tokens: 80, input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 } },
    ...{ output_tokens: 20, output_tokens_details: { reasoning_tokens: 0 }, total_tokens: 100 },
  },
});

function* messageEvents(item: Message, output_index: number): Iterable<Event> {
  const [part] = item.content;
  const at = { item_id: item.id, output_index, content_index: 0 };
  yield {
    type: 'response.output_item.added',
    output_index,
    item: { ...item, status: 'in_progress', content: [] },
  };
  yield { type: 'response.content_part.added', ...at, part: { ...part, text: '' } };
  for (const delta of deltas(part.text))
    yield { type: 'response.output_text.delta', ...at, delta, logprobs: [] };
  yield { type: 'response.output_text.done', ...at, text: part.text, logprobs: [] };
  yield { type: 'response.content_part.done', ...at, part };
}

function* callEvents(item: FunctionCall, output_index: number): Iterable<Event> {
  const at = { item_id: item.id, output_index };
  yield {
    type: 'response.output_item.added',
    output_index,
    item: { ...item, status: 'in_progress', arguments: '' },
  };
  for (const delta of deltas(item.arguments))
    yield { type: 'response.function_call_arguments.delta', ...at, delta };
  yield { type: 'response.function_call_arguments.done', ...at, name: item.name, arguments: item.arguments };
}

function* events(id: string, request: ResponseCreateParams, turn: Turn): Iterable<Event> {
  const response = plain(id, request, turn);
  const begun: Sent = { ...response, status: 'in_progress', output: [], usage: undefined };
  yield { type: 'response.created', response: begun };
  yield { type: 'response.in_progress', response: begun };
  for (const [index, item] of itemsOf(id, turn).entries()) {
    yield* item.type === 'message' ? messageEvents(item, index) : callEvents(item, index);
    yield { type: 'response.output_item.done', output_index: index, item };
  }
  yield { type: 'response.completed', response };
}

export const responses: Dialect<ResponseCreateParams> = {
  tools: ({ tools = [] }) => tools.flatMap((tool) => (tool.type === 'function' ? tool.name : [])),

  answered: ({ input }) =>
    Array.isArray(input)
      ? input.flatMap((item) => (item.type === 'function_call_output' ? item.call_id : []))
      : [],

  plain,

  stream: (id, request, turn) =>
    [...events(id, request, turn)].map(
      (event, sequence_number) =>
        `event: ${event.type}\ndata: ${JSON.stringify({ ...event, sequence_number })}\n\n`,
    ),
};
