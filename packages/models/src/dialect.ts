/**
 * "OpenAI-compatible" servers differ in the optional parts of a request. A client starts with all of them,
 * and gives one up each time that the server complains of it.
 */
import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions';
import type { ChatMessage, ChatRequest } from './chat.ts';
import type { ModelFailure } from './failure.ts';

const FEATURES = [
  { name: 'temperature', pattern: /temperature/i },
  { name: 'max_tokens', pattern: /max_tokens/i },
  { name: 'max_completion_tokens', pattern: /max_completion_tokens/i },
  { name: 'json_schema', pattern: /response[_ ]format|json[_ ]schema|structured output|grammar/i },
  { name: 'json_object', pattern: /response[_ ]format|json[_ ](object|mode)|structured output|grammar/i },
  { name: 'system', pattern: /system (role|message|prompt)|role\b.{0,40}\bsystem|developer instruction/i },
] as const;

export type Feature = (typeof FEATURES)[number]['name'];

/** The features that a server has refused. */
export type Dialect = ReadonlySet<Feature>;
export type RequestBody = ChatCompletionCreateParamsNonStreaming;

export function bodyOf(model: string, request: ChatRequest, refused: Dialect): RequestBody {
  const { messages, tools, temperature, maxTokens, replySchema } = request;
  const body: RequestBody = { model, messages: refused.has('system') ? withoutSystem(messages) : messages };
  if (tools?.length) body.tools = tools;
  if (temperature !== undefined && !refused.has('temperature')) body.temperature = temperature;
  if (maxTokens !== undefined) {
    if (!refused.has('max_tokens')) body.max_tokens = maxTokens;
    else if (!refused.has('max_completion_tokens')) body.max_completion_tokens = maxTokens;
  }
  if (replySchema && !refused.has('json_schema')) {
    body.response_format = { type: 'json_schema', json_schema: { ...replySchema, strict: true } };
  } else if (replySchema && !refused.has('json_object')) {
    body.response_format = { type: 'json_object' };
  }
  return body;
}

/** The features of a request that may have caused a failure. */
export function suspectFeatures(body: RequestBody, { kind, message }: ModelFailure): Feature[] {
  if (kind !== 'bad-request' && kind !== 'server-error') return [];
  const named = FEATURES.filter(({ name, pattern }) => uses(body, name) && pattern.test(message));
  if (named.length > 0 || kind === 'server-error') return named.map(({ name }) => name);
  // `response_format` is the likeliest cause of a complaint that names nothing.
  const format = body.response_format?.type;
  return format && format !== 'text' ? [format] : [];
}

function uses(body: RequestBody, feature: Feature): boolean {
  if (feature === 'system') return body.messages.some(({ role }) => role === 'system');
  return feature in body || body.response_format?.type === feature;
}

/** Such a server also needs the roles to alternate, so the instructions join the user's message. */
function withoutSystem(messages: ChatMessage[]): ChatMessage[] {
  const [first, second, ...rest] = messages;
  if (first?.role !== 'system' || second?.role !== 'user') return messages;
  if (typeof first.content !== 'string' || typeof second.content !== 'string') return messages;
  return [{ role: 'user', content: `${first.content}\n\n${second.content}` }, ...rest];
}
