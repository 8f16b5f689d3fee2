/** One account of a response's output items. A stream gives several, and a client may believe any of them. */

import type { ToolCall, UnattestedEvidence } from '@venire/protocol';
import { type Fields, isAbsent } from '@venire/records';
import { argumentsOf, expect } from '../dialect.ts';
import { unreadable } from '../errors.ts';
import { schemasOf } from '../request-evidence.ts';
import type { Texts } from '../texts.ts';
import { toolsLoadedBy } from './request.ts';

const PART_TYPES = new Set<unknown>(['output_text', 'text', 'refusal', 'summary_text', 'reasoning_text']);
/** A call of one of the provider's own tools, such as `web_search_call`. */
const HOSTED_CALL = /^(?!image_generation)(\w+)_(?:call|approval_request)$/;
const OTHER_ITEM = /^(mcp_list_tools|compaction|\w+_output)$/;

/** An item's place in the output, and a part's in the item. */
export type Position = [item: number, part: number];

export class View {
  /** By the item's place. A delta names no tool, so `tool` may be empty. */
  readonly calls = new Map<number, ToolCall>();
  readonly evidence: UnattestedEvidence[] = [];
  readonly #reached = new Map<string, Position>();

  constructor(
    private readonly name: string,
    private readonly texts: Texts,
    private readonly offered: Fields[],
  ) {}

  items(output: unknown): void {
    for (const [index, item] of expect.list(output, 'output items').entries()) this.item(index, item);
  }

  item(index: number, value: unknown): void {
    const item = expect.fields(value, 'an output item');
    const type = expect.text(item.type, "an item's type");
    const channel = `${this.name}/${index}`;
    const hosted = HOSTED_CALL.exec(type)?.[1];
    if (type === 'message' || type === 'reasoning') {
      const { content, summary, ...rest } = item;
      for (const parts of [summary, content]) {
        for (const [at, part] of expect.list(parts, 'content parts').entries())
          this.part([index, at], part, type);
      }
      this.texts.absorb(channel, rest);
    } else if (type === 'function_call' || type === 'custom_tool_call') {
      const { name, [type === 'function_call' ? 'arguments' : 'input']: input, ...rest } = item;
      this.#call(index, { tool: expect.text(name, "a tool's name"), input: argumentsOf(input) });
      this.texts.absorb(channel, rest);
    } else if (hosted) {
      this.#hostedCall(index, hosted, item);
    } else if (OTHER_ITEM.test(type)) {
      this.texts.absorb(channel, item);
      this.#found(type, item.output ?? item.tools);
      for (const schema of schemasOf(toolsLoadedBy(item))) this.evidence.push(schema);
    } else throw unreadable('an output item of an unknown type, or a picture');
  }

  part(position: Position, value: unknown, owner = 'message'): void {
    const { type, ...fields } = expect.fields(value, 'a content part');
    if (!PART_TYPES.has(type)) throw unreadable('a content part of an unknown type');
    const { [type === 'refusal' ? 'refusal' : 'text']: text, ...rest } = fields;
    // Clients leave a reasoning item out of the answer, whatever its parts call themselves.
    const isReasoning = owner === 'reasoning' && type === 'output_text';
    this.text(isReasoning ? 'reasoning_text' : String(type), position, text);
    this.texts.absorb(`${this.name}/${position}`, rest);
  }

  /** Clients join all parts of one type with nothing between, by place or by arrival. The two must agree. */
  text(type: string, position: Position, value: unknown): void {
    const piece = expect.text(value, 'content');
    if (piece === '') return;
    const [item, part] = this.#reached.get(type) ?? position;
    if ((position[0] - item || position[1] - part) < 0) throw unreadable('text out of order');
    this.#reached.set(type, position);
    this.texts.append(`${this.name}/${type}`, piece);
  }

  input(index: number, piece: string, tool = ''): void {
    const call = this.calls.get(index) ?? { tool, input: '' };
    if (tool && call.tool && tool !== call.tool) this.texts.append(`${this.name}/${index}/name`, tool);
    call.tool ||= tool;
    call.input += piece;
    this.calls.set(index, call);
  }

  #call(index: number, call: ToolCall): void {
    if (this.calls.has(index)) throw unreadable('two tool calls in one place');
    this.calls.set(index, call);
  }

  #hostedCall(index: number, family: string, { type, id, call_id, status, ...input }: Fields): void {
    // `web_search_call` answers a tool of the type `web_search` or `web_search_preview`.
    const offer = this.offered.find(({ type }) => typeof type === 'string' && type.startsWith(family));
    const tool = expect.text((family === 'mcp' && input.name) || offer?.type || family, "a tool's name");
    this.#call(index, { tool, input: Object.keys(input).length > 0 ? JSON.stringify(input) : '' });
    this.texts.absorb(`${this.name}/${index}`, { type, id, call_id, status });
    // An MCP server's tools are offered as a whole, and not by name.
    const isDeclared = this.offered.some(({ name }) => name === tool);
    if (offer && offer.type !== tool && !isDeclared)
      this.evidence.push({ kind: 'schema', tool, schema: '{}' });
    this.#found(tool, input.output ?? input.outputs ?? input.results ?? Object(input.action).sources);
  }

  #found(tool: string, result: unknown): void {
    if (isAbsent(result)) return;
    const output = typeof result === 'string' ? result : JSON.stringify(result);
    this.evidence.push({ kind: 'tool', tool, input: '', output });
  }
}
