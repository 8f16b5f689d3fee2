import { appendFileSync, closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateDir } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { FORMAT, VERSION } from './format.ts';
import { reopen } from './reopen.ts';

/** Each line is written before the call returns, so a run that is killed keeps all that it had paid for. */
export class RunLogWriter {
  readonly #file: number;

  /** With `resume`, it goes on with a log that the caller has read and found to be of this run. */
  constructor(
    readonly path: string,
    experiment: string,
    parameters: object,
    { resume = false } = {},
  ) {
    if (resume) {
      this.#file = this.#onDisk(() => reopen(path));
      return;
    }
    this.#file = this.#onDisk(() => {
      makePrivateDir(dirname(path));
      return openSync(path, 'wx', 0o600);
    });
    const startedAt = new Date().toISOString();
    this.#append({ kind: 'heading', format: FORMAT, version: VERSION, experiment, startedAt, parameters });
  }

  trial(row: number, trial: object): void {
    this.#append({ kind: 'trial', row, trial });
  }

  result(row: number, result: object): void {
    this.#append({ kind: 'result', row, result });
  }

  /** Only for a run that did all that it set out to do. */
  end(): void {
    this.#append({ kind: 'ending', endedAt: new Date().toISOString() });
    this.close();
  }

  close(): void {
    closeSync(this.#file);
  }

  #append(line: object): void {
    this.#onDisk(() => appendFileSync(this.#file, `${JSON.stringify(line)}\n`));
  }

  #onDisk<T>(write: () => T): T {
    try {
      return write();
    } catch (cause) {
      const { code, syscall } = cause as NodeJS.ErrnoException;
      const taken = code === 'EEXIST' && syscall === 'open';
      const problem = taken ? 'it exists already, and a run log is never overwritten' : messageOf(cause);
      throw new InputError(`Cannot write the run log ${this.path}: ${problem}. Name another file.`, {
        cause,
      });
    }
  }
}
