import { InputError } from '@venire/protocol';
import type { Fields } from '@venire/records';
import { LRUCache } from 'lru-cache';
import type { Handles } from '../handles.ts';

const MAX_CHARS = 2 ** 27;

type Kind = 'item' | 'response';

/** All agents share one store, and so one bound on its size. */
export type Store = LRUCache<string, Fields[]>;

export const createStore = (): Store =>
  new LRUCache({
    maxSize: MAX_CHARS,
    sizeCalculation: (items, key) => key.length + JSON.stringify(items).length,
  });

/**
 * What was released to one agent. Clients refer to it by id, and the judges need what the ids stand for.
 * All agents share the upstream's key, so this is also all that keeps one out of another's responses.
 */
export class Memory {
  constructor(
    private readonly store: Store,
    private readonly agent: string,
    private readonly handles: Handles,
  ) {}

  keep(responseId: unknown, input: Fields[], output: Fields[]): void {
    for (const item of output) this.#set('item', item.id, [item]);
    this.#set('response', responseId, [...input, ...output]);
  }

  /** For shadow mode, where the client has an id before the reply has been read, and even if it cannot be. */
  note(kind: Kind, id: unknown): void {
    if (!this.has(kind, id)) this.#set(kind, id, []);
  }

  has(kind: Kind, id: unknown): boolean {
    return typeof id === 'string' && this.store.has(this.#key(kind, id));
  }

  /** Judges that lack a tool's result cannot see that an output contradicts it, so an unknown id is refused. */
  recall(kind: Kind, id: unknown): Fields[] {
    const items = typeof id === 'string' && this.store.get(this.#key(kind, id));
    if (items) return items;
    throw new InputError(
      `it refers to an earlier ${kind} that the gateway does not remember as ${this.agent}'s; send the whole input instead`,
    );
  }

  #set(kind: Kind, id: unknown, items: Fields[]): void {
    if (typeof id === 'string') this.store.set(this.#key(kind, id), items);
  }

  #key(kind: Kind, id: string): string {
    return `${this.agent} ${kind} ${this.handles.open(id)}`;
  }
}
