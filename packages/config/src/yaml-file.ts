import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeText } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { type KeyPath, type Problem, problemOf, unknownKeys } from './explain.ts';

/** A YAML or JSON file that a user wrote. Every error about it names the line and the key. */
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

  /** The folder from which the file's relative paths are resolved. */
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

  /** The value as the file has it, without any default. */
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

  /** Throws if there are any problems. */
  refuse(problems: Problem[]): void {
    if (problems.length > 0) throw this.#refusal(problems);
  }

  #refusal(problems: Problem[]): InputError {
    const messages = problems.map(({ path, message }) => {
      const offset = this.#offsetOf(path);
      const line = offset === undefined ? '' : `, line ${this.#lines.linePos(offset).line}`;
      const key = path.length > 0 ? `, ${z.core.toDotPath(path)}` : '';
      return `${this.path}${line}${key}: ${message}`;
    });
    return new InputError(messages.join('\n'));
  }

  /** The position of the key, or else that of its nearest parent that the file has. */
  #offsetOf(path: KeyPath): number | undefined {
    if (path.length === 0) return undefined;
    const parent = this.#document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : this.#document.getIn(path, true);
    return isNode(node) ? node.range?.[0] : this.#offsetOf(path.slice(0, -1));
  }
}
