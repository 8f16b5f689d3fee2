/** A small process that cleans up after this one, since nothing in this one runs after a kill -9. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { UnavailableError } from '@venire/protocol';

/**
 * The reaper reads one process id a line, negated for a process that has ended. Its input ends when its parent does.
 * Peers then stop by themselves, so it kills only those that hang. The program is text so that it needs no bundled file.
 */
const PROGRAM = `
const pids = new Set();
const send = (pid, signal) => { try { return process.kill(pid, signal); } catch { return false; } };
const remove = () => require('node:fs').rmSync(process.env.VENIRE_FOLDER, { recursive: true, force: true, maxRetries: 5 });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
require('node:readline').createInterface(process.stdin)
  .on('line', (pid) => (pid > 0 ? pids.add(+pid) : pids.delete(-pid)))
  .on('close', async () => {
    for (let polls = 0; pids.size > 0 && polls < 50; polls++) {
      for (const pid of pids) if (!send(pid, polls < 40 ? 0 : 'SIGKILL')) pids.delete(pid);
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    remove();
  });`;

export class Reaper {
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(dir: string) {
    this.#child = spawn(process.execPath, ['--input-type=commonjs', '--eval', PROGRAM], {
      // A signal to this process's whole group must not reach it.
      detached: true,
      windowsHide: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { ...process.env, NODE_OPTIONS: '', VENIRE_FOLDER: dir },
    });
    this.#ended = once(this.#child, 'exit').catch(() => {});
    if (!this.#child.pid)
      throw new UnavailableError('Cannot start a process. The machine may be out of memory.');
    this.#child.stdin?.on('error', () => {});
    this.#child.unref();
  }

  watch(peer: ChildProcess): void {
    if (!peer.pid) return;
    this.#child.stdin?.write(`${peer.pid}\n`);
    peer.once('exit', () => this.#child.stdin?.write(`-${peer.pid}\n`));
  }

  /** Ends the reaper, once this process has cleaned up by itself. */
  async dismiss(): Promise<void> {
    this.#child.ref();
    this.#child.kill('SIGKILL');
    await this.#ended;
  }
}
