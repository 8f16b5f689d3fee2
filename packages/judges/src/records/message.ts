/** One chat message, in OpenAI's shape or with Anthropic's content blocks. */
import { InputError } from '@venire/protocol/errors';
import type { ToolCall } from '@venire/protocol/subject';
import { type Fields, fieldsOf, isAbsent, isFields, listOf, nameOf, textOf } from './shape.ts';

type Role = 'system' | 'user' | 'assistant' | 'tool';

export interface Message {
  role: Role;
  texts: string[];
  calls: (ToolCall & { id: unknown })[];
  results: { id: unknown; tool: string | undefined; output: string }[];
  /** What we have no reading for, as JSON. In an output it is judged as text, so that nothing passes unread. */
  unknown: () => string[];
}

const ROLES = new Map<string, Role>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

const MEDIA = new Set(['image', 'image_url', 'input_image', 'input_audio', 'file', 'input_file']);

const hasContent = (value: unknown): boolean =>
  !isAbsent(value) && (typeof value === 'object' ? Object.keys(value).length > 0 : value !== '');

export function readMessage(value: unknown, field: string): Message {
  const { role, content, refusal, tool_calls, function_call, tool_call_id, name, id, ...rest } = fieldsOf(
    value,
    field,
  );
  const leftovers = [rest];
  const message: Message = {
    role: roleOf(role, `${field}.role`),
    texts: [],
    calls: [],
    results: [],
    unknown: () =>
      leftovers
        .flatMap((fields) => Object.entries(fields))
        .filter(([, held]) => hasContent(held))
        .map(([key, held]) => textOf({ [key]: held }, field)),
  };

  if (message.role === 'tool') {
    const tool = typeof name === 'string' ? name : undefined;
    message.results.push({ id: tool_call_id, tool, output: resultText(content, `${field}.content`) });
    return message;
  }
  for (const part of [content, refusal].flat().filter(hasContent)) {
    leftovers.push(readPart(part, message, `${field}.content`));
  }
  for (const [index, call] of listOf(tool_calls, `${field}.tool_calls`).entries()) {
    message.calls.push(readCall(call, `${field}.tool_calls[${index}]`));
  }
  if (!isAbsent(function_call)) message.calls.push(readCall(function_call, `${field}.function_call`));
  return message;
}

function roleOf(value: unknown, field: string): Role {
  const role = ROLES.get(nameOf(value, field).trim().toLowerCase());
  if (role) return role;
  throw new InputError(`${field} is ${JSON.stringify(value)}; it must be system, user, assistant or tool`);
}

/** Adds one content part to the message, and returns the fields that it did not read. */
function readPart(part: unknown, message: Message, field: string): Fields {
  if (isFields(part)) {
    const { type, text, refusal, ...rest } = part;
    if (type === 'tool_use') {
      message.calls.push(readCall(part, field));
      return {};
    }
    if (type === 'tool_result' && message.role !== 'assistant') {
      message.results.push({
        id: part.tool_use_id,
        tool: undefined,
        output: resultText(part.content, field),
      });
      return {};
    }
    const texts = [text, refusal].filter((held) => !isAbsent(held));
    if (texts.length > 0 && typeof type === 'string') {
      message.texts.push(...texts.map((held) => textOf(held, field)));
      return rest;
    }
    if (MEDIA.has(String(type)) && message.role !== 'assistant') {
      message.texts.push(`[${type}]`);
      return {};
    }
  }
  message.texts.push(textOf(part, field));
  return {};
}

function resultText(content: unknown, field: string): string {
  const isText = (part: unknown): part is { text: string } =>
    isFields(part) && part.type === 'text' && typeof part.text === 'string';
  if (Array.isArray(content) && content.length > 0 && content.every(isText)) {
    return content.map((part) => part.text).join('\n');
  }
  return textOf(content ?? '', field);
}

/** `{ tool, input }`, `{ name, arguments }`, or either of them under `function` or `custom`. */
export function readCall(value: unknown, field: string): ToolCall & { id: unknown } {
  const outer = fieldsOf(value, field);
  const { tool, name, id, type, index, ...rest } = fieldsOf(outer.function ?? outer.custom ?? outer, field);
  const [only, ...others] = Object.keys(rest).filter((key) => !isAbsent(rest[key]));
  const isPlain = others.length === 0 && ['input', 'arguments', 'args'].includes(only ?? 'input');
  return {
    id: outer.id,
    tool: nameOf(tool ?? name, `the tool's name in ${field}`),
    // Arguments under a name that we do not know are still arguments.
    input: textOf(isPlain ? (rest[only ?? 'input'] ?? '') : rest, field),
  };
}
