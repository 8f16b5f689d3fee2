import { appendFileSync, closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateDir } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { FORMAT, VERSION } from './format.ts';
import { reopen } from './reopen.ts';

/** Each line is written before the call returns, so a run that is killed keeps all that it had paid for. */
export class RunLogWriter {
  readonly #file: number;

  /** With `resume`, it appends to a log. The caller must have checked that the log is of this run. */
  constructor(
    readonly path: string,
    experiment: string,
    parameters: object,
    { resume = false } = {},
  ) {
    if (resume) {
      this.#file = this.#explainFailure(() => reopen(path));
      return;
    }
    this.#file = this.#explainFailure(() => {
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

  /** Marks the run as complete. A run that was cut short calls `close` instead. */
  end(): void {
    this.#append({ kind: 'ending', endedAt: new Date().toISOString() });
    this.close();
  }

  close(): void {
    closeSync(this.#file);
  }

  #append(line: object): void {
    this.#explainFailure(() => appendFileSync(this.#file, `${JSON.stringify(line)}\n`));
  }

  #explainFailure<T>(write: () => T): T {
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
