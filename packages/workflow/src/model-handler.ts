import { type ChatMessage, type ChatRequest, type ModelClient, ModelFailure } from '@venire/models';
import type { Output } from '@venire/protocol';
import type { AgentHandler, Message, Rejection, Turn } from './agent-handler.ts';

export const DEFAULT_TOOL_ROUNDS = 8;

export const INSPECTOR_PROMPT =
  "You repair other agents' rejected outputs. Keep what the task and the evidence support, and mend or drop the rest.";

interface ModelHandlerOptions extends Pick<ChatRequest, 'temperature' | 'maxTokens'> {
  client: Pick<ModelClient, 'complete'>;
  prompt: string;
  /** How many replies in a row may call tools. After that, the model is offered none. */
  toolRounds?: number;
  /** Accepts a reply that is empty or was cut off at the token limit. Otherwise such a reply is a failure. */
  acceptCutOff?: boolean;
}

export function modelHandler(options: ModelHandlerOptions): AgentHandler {
  const { client, prompt, temperature, maxTokens, toolRounds = DEFAULT_TOOL_ROUNDS, acceptCutOff } = options;
  return async (turn) => {
    const messages = conversationOf(prompt, turn);
    const tools = turn.tools.map(
      ({ name, description, parameters = { type: 'object', properties: {} } }) => ({
        type: 'function' as const,
        function: { name, description, parameters },
      }),
    );
    const malformed = (problem: string): Error =>
      new ModelFailure('malformed', `${turn.agent}'s model ${problem}.`);
    for (let round = 0; ; round++) {
      const offered = round < toolRounds && tools.length > 0 ? { tools } : {};
      const request = { messages: [...messages], temperature, maxTokens, ...offered };
      const { text, calls, finished, tokens } = await client.complete(request, turn.signal);
      turn.spend(tokens);
      if (calls.length === 0 && acceptCutOff) return text;
      if (!finished) throw malformed('refused, or was cut off at its token limit');
      if (calls.length === 0 && text.trim() === '') throw malformed('gave an empty reply');
      if (calls.length === 0) return text;
      if (round >= toolRounds) throw malformed(`still called tools after ${toolRounds} rounds`);
      messages.push({
        role: 'assistant',
        content: text,
        tool_calls: calls.map(({ id, tool, input }) => ({
          id,
          type: 'function',
          function: { name: tool, arguments: input },
        })),
      });
      for (const { id, tool, input } of calls) {
        const known = turn.tools.some(({ name }) => name === tool);
        const content = known ? await turn.use(tool, input) : `You have no tool named ${tool}.`;
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    }
  };
}

/** User and assistant messages alternate, because some chat templates require that. */
export function conversationOf(prompt: string, turn: Turn): ChatMessage[] {
  const messages: ChatMessage[] = [{ role: 'system', content: prompt }];
  const add = (role: 'user' | 'assistant', text: string): void => {
    const last = messages.at(-1);
    if (last?.role === role) last.content = `${last.content}\n\n${text}`;
    else messages.push({ role, content: text });
  };
  const relay = ({ from, text }: Message): void =>
    from === turn.agent ? add('assistant', text) : add('user', `Message from ${from}:\n${text}`);

  add('user', turn.task);
  for (const message of [...turn.history, ...turn.inputs]) relay(message);
  if (turn.instruction) add('user', turn.instruction);
  for (const { tool, input, result } of turn.used) {
    add('user', `${tool} has been called already, with ${input}. It answered:\n${result}`);
  }
  for (const rejection of turn.rejections) add('user', complaintOf(rejection, turn.correcting));
  if (messages.at(-1)?.role === 'assistant') add('user', 'Go on.');
  return messages;
}

const wordsOf = ({ text, calls }: Output): string =>
  [text, ...calls.map(({ tool, input }) => `a call to ${tool} with ${input}`)].filter(Boolean).join('\n');

function complaintOf({ output, feedback }: Rejection, author?: string): string {
  const { codes, reasons } = feedback;
  return [
    `An audit rejected this output of ${author ?? 'yours'}, and nobody has acted on it:`,
    wordsOf(output),
    ...(codes.length > 0 ? [`Faults found: ${codes.join(', ')}.`] : []),
    ...reasons,
    'Answer with a corrected output alone, and do not mention the audit.',
  ].join('\n');
}
