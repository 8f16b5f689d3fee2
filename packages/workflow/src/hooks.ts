import type { ToolCall } from '@venire/protocol';
import type { Turn } from './agent-handler.ts';

/** A hook's refusal to let something go on. */
export interface Veto {
  veto: string;
}

type Eventually<T> = T | Promise<T>;
type Apply<In, Out> = (hooks: Hooks, value: In) => Eventually<Out> | undefined;

/** Each hook sits between a handler and its transport. They run at every attempt, including an inspector's. */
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

/** Each hook gets what the one before it returned. The first veto is final. */
export function inOrder(...all: Hooks[]): Required<Hooks> {
  async function chain<T>(first: T, apply: Apply<T, T>): Promise<T> {
    let value = first;
    for (const hooks of all) value = (await apply(hooks, value)) ?? value;
    return value;
  }
  const untilVeto = (first: string, apply: Apply<string, string | Veto>): Promise<string | Veto> =>
    chain<string | Veto>(first, (hooks, value) => (typeof value === 'string' ? apply(hooks, value) : value));
  return {
    turn: (first) => chain(first, (hooks, turn) => hooks.turn?.(turn)),
    toolInput: (call, turn) =>
      untilVeto(call.input, (hooks, input) => hooks.toolInput?.({ ...call, input }, turn)),
    toolResult: (first, call, turn) =>
      chain(first, (hooks, result) => hooks.toolResult?.(result, call, turn)),
    output: (first, turn) => untilVeto(first, (hooks, text) => hooks.output?.(text, turn)),
  };
}
