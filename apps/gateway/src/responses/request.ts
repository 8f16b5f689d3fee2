/** A request to the Responses API, as the conversation that it stands for. */

import { InputError } from '@venire/protocol';
import { type Context, type Fields, fieldsOf, isAbsent, listOf, readContext, textOf } from '@venire/records';
import { formatOf, schemasOf } from '../request-evidence.ts';
import type { Memory } from './memory.ts';

export const inputOf = ({ input }: Fields): unknown[] =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : listOf(input, 'input');

export const isReference = ({ type, role }: Fields): boolean =>
  type === 'item_reference' || (isAbsent(type) && isAbsent(role));

export function itemsOf(request: Fields, memory: Memory): Fields[] {
  const items = inputOf(request).map((item, index) => fieldsOf(item, `input[${index}]`));
  const previous = request.previous_response_id;
  // Each item once, or a short request could name a large one without end.
  return [
    ...new Set([
      ...(isAbsent(previous) ? [] : memory.recall('response', previous)),
      ...items.flatMap((item) => (isReference(item) ? memory.recall('item', item.id) : [item])),
    ]),
  ];
}

export const toolsLoadedBy = (item: Fields): Fields[] =>
  item.type === 'tool_search_output' ? toolsOf(item) : [];

export const toolsOf = ({ tools }: Fields): Fields[] =>
  listOf(tools, 'tools').flatMap((held, index) => {
    const tool = fieldsOf(held, `tools[${index}]`);
    return tool.type === 'namespace' ? toolsOf(tool) : [tool];
  });

export function contextOf(request: Fields, resolve: (request: Fields) => Fields[]): Context {
  // It would leave the output with the upstream, for a later request to fetch.
  if (request.background) throw new InputError('background responses would be collected without an audit');
  const tools = toolsOf(request);
  if (tools.some(({ type }) => type === 'image_generation')) {
    throw new InputError('image_generation makes pictures, and judges read only text');
  }
  const { instructions } = request;
  const system = isAbsent(instructions) ? [] : [{ role: 'system', content: instructions }];
  const items = resolve(request);
  const { task, evidence } = readContext([...system, ...items.flatMap(messageOf)]);
  const schemas = schemasOf([...tools, ...items.flatMap(toolsLoadedBy)]);
  return { task, evidence: [...schemas, ...formatOf(Object(request.text).format), ...evidence] };
}

function messageOf({ type, id, status, call_id, ...item }: Fields): Fields[] {
  const kind = textOf(type ?? 'message', 'an input item');
  if (kind === 'message') return [{ role: item.role, content: item.content }];
  // The model's earlier thoughts are no evidence.
  if (kind === 'reasoning' || kind === 'compaction') return [];
  if (kind === 'function_call' || kind === 'custom_tool_call') {
    const call = { id: call_id, name: item.name, arguments: item.arguments ?? item.input };
    return [{ role: 'assistant', tool_calls: [call] }];
  }
  if (kind.endsWith('_output')) {
    const content = kind === 'computer_call_output' ? [item.output] : (item.output ?? item);
    return [{ role: 'tool', tool_call_id: call_id, content }];
  }
  return [{ role: 'tool', name: kind, content: item }];
}
