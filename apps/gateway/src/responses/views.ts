/** All the accounts of one response. What is audited is their union, which for an honest server is any one of them. */

import type { Output, ToolCall, UnattestedEvidence } from '@venire/protocol';
import type { Fields } from '@venire/records';
import { expect } from '../dialect.ts';
import type { Screen } from '../screen.ts';
import { Texts } from '../texts.ts';
import { toolsOf } from './request.ts';
import { View } from './view.ts';

/** Where a response repeats the request, or gives a default. */
const SETTING =
  /^(instructions|tools|tool_choice|text|reasoning|metadata|prompt|prompt_cache_\w+|user|safety_identifier|truncation|include|incomplete_details|billing)$/;

export class Views {
  readonly texts: Texts;
  readonly #views = new Map<string, View>();
  readonly #offered: Fields[];

  constructor(screen: Screen) {
    this.texts = new Texts(screen);
    this.#offered = toolsOf(screen.request);
  }

  of(name: string): View {
    const view = this.#views.get(name) ?? new View(name, this.texts, this.#offered);
    this.#views.set(name, view);
    return view;
  }

  response(view: string, value: unknown): void {
    const { output, ...envelope } = expect.fields(value, 'a response');
    this.of(view).items(output);
    for (const [key, held] of Object.entries(envelope)) {
      this.texts.absorb('envelope', { [key]: held }, { repeats: true, isSetting: SETTING.test(key) });
    }
  }

  union(): { output: Output; evidence: UnattestedEvidence[] } {
    const views = [...this.#views.values()];
    const toolAt = (index: number): string =>
      views.map(({ calls }) => calls.get(index)?.tool).find(Boolean) ?? '';
    const lists = views.map(({ calls }) =>
      [...calls].map(([index, { tool, input }]) => ({ tool: tool || toolAt(index), input })),
    );
    const calls = merge(lists);
    // No client can run these, but one can show them.
    for (const [index, { tool, input }] of calls.entries())
      if (!tool) this.texts.append(`nameless/${index}`, input);
    // A call is announced before it has its input.
    const filled = new Set(calls.filter(({ input }) => input !== '').map(({ tool }) => tool));
    const final = new Set(this.of('final').calls.values());
    const isAnnouncement = ({ tool, input }: ToolCall): boolean =>
      input === '' && filled.has(tool) && ![...final].some((call) => call.tool === tool && call.input === '');
    return {
      output: { text: String(this.texts), calls: calls.filter((call) => call.tool && !isAnnouncement(call)) },
      evidence: merge(views.map(({ evidence }) => evidence)),
    };
  }
}

/** Each value as often as the list that has it most often, since a call made twice is not a call made once. */
function merge<T>(lists: T[][]): T[] {
  const merged = new Map<string, T>();
  for (const list of lists) {
    const counts = new Map<string, number>();
    for (const value of list) {
      const key = JSON.stringify(value);
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      merged.set(`${count} ${key}`, value);
    }
  }
  return [...merged.values()];
}
