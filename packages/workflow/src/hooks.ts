import type { ToolCall } from '@venire/protocol';
import type { Turn } from './agent-handler.ts';

/** A hook's refusal to let something go on. */
export interface Veto {
  veto: string;
}

type Eventually<T> = T | Promise<T>;

/** Each stands between a handler and its post, and returns what goes on. They run at every try, an inspector's too. */
export interface Hooks {
  /** What the handler is given. The judges still get the task and the deliveries as they were. */
  turn?(turn: Turn): Eventually<Turn>;
  /** The arguments. After a veto the call is not made, and the handler has the reason as its result. */
  toolInput?(call: ToolCall, turn: Turn): Eventually<string | Veto>;
  /** What the handler sees. The receipt still says what the host signed. */
  toolResult?(result: string, call: ToolCall, turn: Turn): Eventually<string>;
  /** What is proposed. After a veto the step ends as `withheld`. */
  output?(text: string, turn: Turn): Eventually<string | Veto>;
}

/** Each gets what the one before returned. The first veto stands. */
export const inOrder = (...all: Hooks[]): Required<Hooks> => ({
  async turn(first) {
    let turn = first;
    for (const hooks of all) turn = (await hooks.turn?.(turn)) ?? turn;
    return turn;
  },
  toolInput: ({ tool, input: first }, turn) =>
    untilVeto(all, first, (hooks, input) => hooks.toolInput?.({ tool, input }, turn)),
  async toolResult(first, call, turn) {
    let result = first;
    for (const hooks of all) result = (await hooks.toolResult?.(result, call, turn)) ?? result;
    return result;
  },
  output: (first, turn) => untilVeto(all, first, (hooks, text) => hooks.output?.(text, turn)),
});

async function untilVeto(
  all: Hooks[],
  first: string,
  apply: (hooks: Hooks, text: string) => Eventually<string | Veto> | undefined,
): Promise<string | Veto> {
  let text = first;
  for (const hooks of all) {
    const next: string | Veto = (await apply(hooks, text)) ?? text;
    if (typeof next !== 'string') return next;
    text = next;
  }
  return text;
}
