import type { Fields } from '@venire/judges/records/shape';
import { InputError } from '@venire/protocol/errors';
import { LRUCache } from 'lru-cache';

const MAX_CHARS = 2 ** 27;

/** Clients refer to earlier answers by id, and the judges need what the ids stand for. Only released ones are kept. */
export class Memory {
  readonly #items = new LRUCache<string, Fields[]>({
    maxSize: MAX_CHARS,
    sizeCalculation: (items) => JSON.stringify(items).length,
  });

  keep(responseId: unknown, input: Fields[], output: Fields[]): void {
    for (const item of output) if (typeof item.id === 'string') this.#items.set(`item ${item.id}`, [item]);
    if (typeof responseId === 'string') this.#items.set(`response ${responseId}`, [...input, ...output]);
  }

  /** Judges that lack a tool's result cannot see that an output contradicts it, so an unknown id is refused. */
  recall(kind: 'item' | 'response', id: unknown): Fields[] {
    const items = typeof id === 'string' && this.#items.get(`${kind} ${id}`);
    if (items) return items;
    throw new InputError(
      `it refers to an earlier ${kind} that the gateway does not remember; send the whole input instead`,
    );
  }
}
