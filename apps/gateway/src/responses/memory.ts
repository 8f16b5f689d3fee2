import type { Fields } from '@venire/judges/records/shape';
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

  /** What is forgotten gives the judges less to ground an output on, and never more. */
  recall(kind: 'item' | 'response', id: unknown): Fields[] {
    return (typeof id === 'string' && this.#items.get(`${kind} ${id}`)) || [];
  }
}
