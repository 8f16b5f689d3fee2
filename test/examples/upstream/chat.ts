import type { ChatCompletion, ChatCompletionChunk, ChatCompletionCreateParams } from 'openai/resources';
import { deltas, type Turn } from './script.ts';
import type { Dialect } from './server.ts';

const usage = { prompt_tokens: 80, completion_tokens: 20, total_tokens: 100 };
const finishOf = ({ calls }: Turn): 'tool_calls' | 'stop' => (calls.length > 0 ? 'tool_calls' : 'stop');
const common = (id: string, model: string) => ({ id: `chatcmpl-${id}`, created: 1_700_000_000, model });

export const chat: Dialect<ChatCompletionCreateParams> = {
  tools: ({ tools = [] }) => tools.flatMap((tool) => (tool.type === 'function' ? tool.function.name : [])),

  answered: ({ messages }) =>
    messages.flatMap((message) => (message.role === 'tool' ? message.tool_call_id : [])),

  plain(id, { model }, turn): ChatCompletion {
    const calls = turn.calls.map(({ id, ...call }) => ({ id, type: 'function' as const, function: call }));
    const message = {
      ...{ role: 'assistant' as const, content: turn.text ?? null, refusal: null, annotations: [] },
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    const choices = [{ index: 0, message, logprobs: null, finish_reason: finishOf(turn) }];
    return { ...common(id, model), object: 'chat.completion', choices, usage };
  },

  *stream(id, { model, stream_options }, turn) {
    const frame = (rest: Pick<ChatCompletionChunk, 'choices' | 'usage'>): string =>
      `data: ${JSON.stringify({ ...common(id, model), object: 'chat.completion.chunk', ...rest } satisfies ChatCompletionChunk)}\n\n`;
    const chunk = (
      delta: ChatCompletionChunk.Choice.Delta,
      finish: 'tool_calls' | 'stop' | null = null,
    ): string => frame({ choices: [{ index: 0, delta, logprobs: null, finish_reason: finish }] });

    yield chunk({ role: 'assistant', content: turn.text === undefined ? null : '', refusal: null });
    for (const content of deltas(turn.text)) yield chunk({ content });
    for (const [index, call] of turn.calls.entries()) {
      const opening = { name: call.name, arguments: '' };
      yield chunk({ tool_calls: [{ index, id: call.id, type: 'function', function: opening }] });
      for (const piece of deltas(call.arguments))
        yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
    yield chunk({}, finishOf(turn));
    if (stream_options?.include_usage) yield frame({ choices: [], usage });
    yield 'data: [DONE]\n\n';
  },
};
