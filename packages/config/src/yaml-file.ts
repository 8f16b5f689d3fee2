import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeText } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { type Document, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { describeProblem, type KeyPath, type Problem, problemOf, unknownKeys } from './explain.ts';

/** A file that a user wrote. Every complaint about it names the line and the key. It may also be JSON. */
export class YamlFile {
  readonly #lines = new LineCounter();
  readonly #document: Document;
  #value: unknown;

  constructor(
    readonly text: string,
    readonly path: string,
  ) {
    const options = { lineCounter: this.#lines, prettyErrors: false, merge: true };
    this.#document = parseDocument(text.replaceAll(/\r\n?/g, '\n'), options);
    const [broken] = [...this.#document.errors, ...this.#document.warnings];
    if (broken)
      throw new InputError(`${path}, line ${this.#lines.linePos(broken.pos[0]).line}: ${broken.message}`);
  }

  /** `what` is what an error calls the file, such as "configuration". */
  static read(path: string, what: string): YamlFile {
    let text: string;
    try {
      text = decodeText(readFileSync(path));
    } catch (error) {
      throw new InputError(`Cannot read the ${what} ${path}: ${messageOf(error)}`);
    }
    return new YamlFile(text, path);
  }

  /** Where the paths in it resolve from. */
  get dir(): string {
    return dirname(resolve(this.path));
  }

  parse<T>(schema: z.ZodType<T>): T {
    let value: unknown;
    try {
      value = this.#document.toJS();
    } catch (error) {
      throw this.#refusal([{ path: [], message: messageOf(error) }]);
    }
    const parsed = schema.safeParse(value, { error: unknownKeys });
    if (!parsed.success) throw this.#refusal(parsed.error.issues.map(problemOf));
    return parsed.data;
  }

  /** What is written there, before any default. */
  at(path: KeyPath): unknown {
    this.#value ??= this.#document.toJS();
    return path.reduce<unknown>(
      (value, key) =>
        value instanceof Object && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
      this.#value,
    );
  }

  has(path: KeyPath): boolean {
    return this.at(path) !== undefined;
  }

  /** Throws if there are any. */
  refuse(problems: Problem[]): void {
    if (problems.length > 0) throw this.#refusal(problems);
  }

  #refusal(problems: Problem[]): InputError {
    return new InputError(
      problems.map((problem) => describeProblem(this.path, this.#document, this.#lines, problem)).join('\n'),
    );
  }
}
