/** Replies on disk, a file each, named by a hash of the request. Neither a request nor a key is stored. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '@venire/protocol';
import { z } from 'zod';
import type { Completion } from './chat.ts';

const count = z.int().min(0);

const entrySchema = z.object({
  version: z.literal(1),
  completion: z.object({
    text: z.string(),
    calls: z.array(z.object({ id: z.string(), tool: z.string(), input: z.string() })),
    finished: z.boolean(),
    tokens: z.object({ input: count, output: count }).optional(),
  }),
  modelMs: count,
});

export interface TimedCompletion {
  completion: Completion;
  modelMs: number;
}

export class CallCache {
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(readonly dir: string) {}

  /** An entry that is damaged, or of another version, is a miss. */
  get(hash: string): TimedCompletion | undefined {
    try {
      return entrySchema.parse(JSON.parse(readFileSync(this.#pathOf(hash), 'utf8')));
    } catch {
      return undefined;
    }
  }

  /** The rename makes an entry appear whole or not at all, to any number of processes. */
  set(hash: string, entry: TimedCompletion): void {
    const path = this.#pathOf(hash);
    const draft = `${path}.${randomUUID()}.tmp`;
    this.#onDisk(() => {
      // Replies may quote private prompts. A folder that was there already is the user's own.
      if (mkdirSync(this.dir, { recursive: true, mode: 0o700 }))
        writeFileSync(join(this.dir, '.gitignore'), '*\n');
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(draft, `${JSON.stringify({ version: 1, ...entry })}\n`, { mode: 0o600 });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    });
  }

  /** Callers with one request take turns, so that only the first pays and all get the same reply. */
  async inTurn<T>(hash: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.#turns.get(hash) ?? Promise.resolve()).then(work, work);
    this.#turns.set(hash, turn);
    try {
      return await turn;
    } finally {
      if (this.#turns.get(hash) === turn) this.#turns.delete(hash);
    }
  }

  #pathOf(hash: string): string {
    return join(this.dir, hash.slice(0, 2), `${hash.slice(2)}.json`);
  }

  #onDisk(write: () => void): void {
    try {
      write();
    } catch (cause) {
      const problem = `Cannot write the cache ${this.dir}: ${messageOf(cause)}`;
      throw new InputError(`${problem}. Name another folder, or run without a cache.`, { cause });
    }
  }
}
