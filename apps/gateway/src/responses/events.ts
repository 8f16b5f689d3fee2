/** Sorts the events of a streamed response into views. An event that is not listed here is refused. */
import type { Fields } from '@venire/records';
import { argumentsOf, expect } from '../dialect.ts';
import { unreadable } from '../errors.ts';
import type { Position } from './view.ts';
import type { Views } from './views.ts';

/** By the event's name: the type of part that it writes, and the field in which `.done` holds all of it. */
const TEXTS = new Map([
  ['output_text', ['output_text', 'text']],
  ['refusal', ['refusal', 'refusal']],
  ['reasoning_text', ['reasoning_text', 'text']],
  ['reasoning', ['reasoning_text', 'text']],
  ['reasoning_summary_text', ['summary_text', 'text']],
  ['mcp_call_arguments', ['mcp_call_arguments', 'arguments']],
  ['code_interpreter_call_code', ['code', 'code']],
  ['apply_patch_call_operation_diff', ['diff', 'diff']],
]);
const INPUTS = new Map([
  ['function_call_arguments', 'arguments'],
  ['custom_tool_call_input', 'input'],
]);
const PROGRESS =
  /^(keepalive|ping|response\.output_text\.annotation\.added|response\.(\w+_call|mcp_list_tools)\.(in_progress|searching|interpreting|completed|failed))$/;

export const isLast = ({ type }: Fields): boolean =>
  type === 'response.completed' || type === 'response.incomplete';

export class EventReader {
  readonly #places = new Map<unknown, number>();

  constructor(private readonly views: Views) {}

  read(event: Fields): void {
    const part = expect.index(event.content_index ?? event.summary_index) ?? 0;
    const position: Position = [this.#placeOf(event), part];
    // A client would drop a piece that has no place, and join the rest.
    if (event.item || event.item_id || 'delta' in event) event.output_index = position[0];
    const unread = { ...event };
    for (const field of this.#sort(event, position)) delete unread[field];
    const annotation = expect.index(event.annotation_index);
    this.views.texts.absorb(`${event.type}/${position}/${annotation}`, unread);
  }

  /** Returns the fields that it has read. `growing` is what a client builds up from the first event on. */
  #sort(event: Fields, position: Position): string[] {
    const { views } = this;
    const type = expect.text(event.type, "an event's type");
    const [, name = '', stage] = /^response\.(\w+)\.(added|delta|done)$/.exec(type) ?? [];
    const [partType, textField] = TEXTS.get(name) ?? [];
    const inputField = INPUTS.get(name);
    const targets = stage === 'done' ? [name] : stage === 'added' ? ['growing'] : ['growing', 'deltas'];

    if (isLast(event) || /^response\.(created|queued|in_progress)$/.test(type)) {
      const earlyView = type === 'response.created' ? 'growing' : type;
      views.response(isLast(event) ? 'final' : earlyView, event.response ?? {});
      return ['response'];
    }
    if (name === 'output_item' && stage !== 'delta') {
      for (const view of targets) views.of(view).item(position[0], event.item);
      return ['item'];
    }
    if (/^(content|reasoning|reasoning_summary)_part$/.test(name) && stage !== 'delta') {
      for (const view of targets) views.of(view).part(position, event.part);
      return ['part'];
    }
    if (partType && textField && stage !== 'added') {
      const field = stage === 'delta' ? 'delta' : textField;
      for (const view of targets) views.of(view).text(partType, position, event[field]);
      return [field];
    }
    if (inputField && stage !== 'added') {
      const field = stage === 'delta' ? 'delta' : inputField;
      const tool = expect.text(event.name, "a tool's name");
      for (const view of targets) views.of(view).input(position[0], argumentsOf(event[field]), tool);
      return [field, 'name'];
    }
    if (PROGRESS.test(type)) return [];
    throw unreadable('an event of an unknown type');
  }

  /** Some clients follow an item by its id and some by its index, so the two must go together. */
  #placeOf(event: Fields): number {
    const id = event.item_id ?? Object(event.item).id ?? Object(event.item).call_id;
    const given = expect.index(event.output_index);
    if (!id) return given ?? 0;
    const place = this.#places.get(id) ?? given ?? this.#places.size;
    if (given !== undefined && given !== place) throw unreadable('one item in two places');
    this.#places.set(id, place);
    return place;
  }
}
