/** Keeps each reply in a file that is named by a hash of the request. Neither a request nor a key is stored. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '@venire/protocol';
import { z } from 'zod';
import { completionSchema } from './chat.ts';

const entrySchema = z.object({
  version: z.literal(1),
  completion: completionSchema,
  modelMs: z.int().min(0),
});

type TimedCompletion = Omit<z.infer<typeof entrySchema>, 'version'>;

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

  /** The write is atomic, so several processes can share a cache. */
  set(hash: string, entry: TimedCompletion): void {
    const path = this.#pathOf(hash);
    const draft = `${path}.${randomUUID()}.tmp`;
    const text = `${JSON.stringify({ version: 1, ...entry })}\n`;
    try {
      // Replies may quote private prompts. A folder that already exists is the user's, and is left as it is.
      if (mkdirSync(this.dir, { recursive: true, mode: 0o700 }))
        writeFileSync(join(this.dir, '.gitignore'), '*\n');
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(draft, text, { mode: 0o600 });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch (cause) {
      const problem = `Cannot write the cache ${this.dir}: ${messageOf(cause)}`;
      throw new InputError(`${problem}. Name another folder, or run without a cache.`, { cause });
    }
  }

  /** Callers with the same request take turns, so that only the first pays and all get the same reply. */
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
}
