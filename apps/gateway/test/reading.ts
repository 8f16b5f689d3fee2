/** Reads a reply as the gateway does for one agent: through the screen, and then in its dialect. */
import { Handles } from '../src/handles.ts';
import { responses } from '../src/responses/index.ts';
import { createStore, Memory } from '../src/responses/memory.ts';
import { Screen } from '../src/screen.ts';

export const handlesOf = (agent = 'coder') => new Handles(Buffer.alloc(32), agent);

export const responsesOf = (agent = 'coder', store = createStore()) =>
  responses(new Memory(store, agent, handlesOf(agent)));

export function readWhole(dialect, reply, request = {}) {
  const screen = new Screen(request, handlesOf());
  return dialect.readWhole(screen.clean(reply), screen);
}

export function readStream(dialect, events, request = {}) {
  const screen = new Screen(request, handlesOf());
  return dialect.readStream(
    events.map((event) => (typeof event === 'string' ? event : screen.clean(event))),
    screen,
  );
}
