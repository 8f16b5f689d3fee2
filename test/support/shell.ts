/** A shell that keeps its folder, variables and jobs from one block of commands to the next, as a reader's does. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { BIN, eventually } from './cluster.ts';

const FAILED = /^@failed (\d+)$/gm;
const DONE = '@done\n';

export class Shell {
  #output = '';
  #child;

  constructor(cwd) {
    const bin = join(cwd, '.bin');
    mkdirSync(bin);
    // This is all that `npm link` does.
    symlinkSync(BIN, join(bin, 'venire'));
    const env = { PATH: [bin, process.env.PATH].join(delimiter), HOME: cwd };
    this.#child = spawn('bash', [], { cwd, env, detached: true });
    this.#child.stdout.setEncoding('utf8').on('data', (text) => {
      this.#output += text;
    });
    this.#child.stdin.write(`exec 2>&1; trap 'echo "@failed $?"' ERR\n`);
  }

  /** What the last block has printed so far. A job in the background may still add to it. */
  get output() {
    return this.#output.replace(DONE, '');
  }

  /** Resolves with the exit status of each command that failed. */
  async run(commands) {
    this.#output = '';
    this.#child.stdin.write(`{\n${commands}\n} </dev/null\nprintf '${DONE}'\n`);
    await eventually(() => {
      if (!this.#output.includes(DONE)) throw new Error(`Still running:\n${commands}\n${this.#output}`);
    });
    return [...this.#output.matchAll(FAILED)].map(([, status]) => Number(status));
  }

  async close() {
    await this.run('[ ! -d .venire ] || venire down');
    process.kill(-this.#child.pid, 'SIGKILL');
    await once(this.#child, 'exit');
  }
}
