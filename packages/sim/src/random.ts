import { createHash } from 'node:crypto';
import { assert } from '@venire/protocol';

/** A seeded stream of choices (the sfc32 generator). It is fast and repeatable, and no good for real keys. */
export class Random {
  #a: number;
  #b: number;
  #c: number;
  #counter = 1;

  constructor(readonly seed: number | string) {
    const hash = createHash('sha256').update(String(seed)).digest();
    this.#a = hash.readInt32LE(0);
    this.#b = hash.readInt32LE(4);
    this.#c = hash.readInt32LE(8);
  }

  /**
   * An independent stream, so that the number of choices that one part makes does not change another's.
   * The label is part of its seed, so renaming a label changes every seeded result.
   */
  fork(label: number | string): Random {
    return new Random(`${this.seed}/${label}`);
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    const result = (this.#a + this.#b + this.#counter++) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** A whole number; both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<T>(items: readonly T[]): T {
    assert(items.length > 0, 'there is something to pick');
    return items[this.between(0, items.length - 1)] as T;
  }

  /** Picks a value in proportion to its weight. */
  weighted<T>(choices: readonly (readonly [value: T, weight: number])[]): T {
    let left = this.fraction() * choices.reduce((sum, [, weight]) => sum + weight, 0);
    for (const [value, weight] of choices) {
      left -= weight;
      if (left < 0) return value;
    }
    throw new Error('No choice has any weight.');
  }

  /** Up to `count` different items, in random order. */
  sample<T>(items: readonly T[], count: number): T[] {
    const left = [...items];
    const drawn: T[] = [];
    while (drawn.length < count && left.length > 0) {
      drawn.push(...left.splice(this.between(0, left.length - 1), 1));
    }
    return drawn;
  }

  bytes(length: number): Uint8Array {
    return new Uint8Array(length).map(() => this.between(0, 255));
  }
}
