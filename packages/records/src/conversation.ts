import { type Claim, InputError, type UnattestedEvidence } from '@venire/protocol';
import { type Message, readMessage, unreadText } from './message.ts';
import { fieldsOf, listOf, nameOf, textOf } from './shape.ts';

type ToolUse = Extract<UnattestedEvidence, { kind: 'tool' }>;
export type Context = Omit<Claim, 'output'>;

/** The last message is the output, the user's latest is the task, and all before the output is evidence. */
export function readConversation(value: unknown): Claim {
  const messages = readMessages(value);
  const last = messages.pop();
  if (!last) throw new InputError('messages is empty; its last item must be the output to audit');
  if (last.role !== 'assistant') {
    throw new InputError(`the last message is the output, so its role must be assistant, not ${last.role}`);
  }
  return {
    ...contextOf(messages),
    output: {
      text: [...last.texts, ...unreadText(last.unread, 'the last message')].join('\n'),
      calls: last.calls.map(({ call }) => call),
    },
  };
}

/** Reads a conversation that does not yet have its answer. */
export const readContext = (value: unknown): Context => contextOf(readMessages(value));

const readMessages = (value: unknown): Message[] =>
  listOf(value, 'messages').map((held, index) => readMessage(held, `messages[${index}]`));

function contextOf(messages: Message[]): Context {
  const evidence = testimonies(messages);
  const requests = evidence.filter((item) => item.kind === 'message').filter(({ role }) => role === 'user');
  const task = requests.at(-1);
  return {
    task: task?.text ?? '',
    // In a longer conversation the task also keeps its place, since "yes" means nothing out of order.
    evidence: requests.length === 1 ? evidence.filter((item) => item !== task) : evidence,
  };
}

/** Joins each tool call with its result: by id, or by the tool's name where there are no ids. */
function testimonies(messages: Message[]): UnattestedEvidence[] {
  const evidence: UnattestedEvidence[] = [];
  const waiting = new Map<unknown, ToolUse[]>();
  for (const { role, texts, calls, results } of messages) {
    for (const { id, tool, output } of results) {
      const use = waiting.get(id ?? tool)?.shift();
      if (use) use.output = output;
      else evidence.push({ kind: 'tool', tool: tool ?? 'unknown', input: '', output });
    }
    if (role !== 'tool' && texts.length > 0) evidence.push({ kind: 'message', role, text: texts.join('\n') });
    for (const { id, call } of calls) {
      const use: ToolUse = { kind: 'tool', ...call, output: '' };
      evidence.push(use);
      const queue = waiting.get(id ?? call.tool) ?? [];
      queue.push(use);
      waiting.set(id ?? call.tool, queue);
    }
  }
  return evidence;
}

/** A tool that declares no parameters, such as a provider's own web search, gets a schema that takes any. */
export function readTools(value: unknown): UnattestedEvidence[] {
  return listOf(value, 'tools').map((held, index) => {
    const field = `tools[${index}]`;
    const outer = fieldsOf(held, field);
    const tool = fieldsOf(outer.function ?? outer.custom ?? outer, field);
    return {
      kind: 'schema',
      tool: nameOf(tool.name ?? outer.type, `${field}.name`),
      schema: textOf(tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? {}, field),
    };
  });
}
