import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { lastWords, logPath, rotateLog, SPAWNED } from '@venire/node';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';

export const GRACE_MS = 5000;

/** The arguments to Node.js that run the peer whose folder this is. */
export type Launcher = (name: string, home: string) => string[];

export interface PeerProcess {
  name: string;
  child: ChildProcess;
  /** Resolves when the process has ended, with an error that says why. */
  ended: Promise<Error>;
  /** That error, once the process has ended. */
  failure?: Error;
}

/** The peers that this process has started. Unless detached, each stops by itself when this process is gone. */
export class Processes {
  readonly #running = new Map<string, PeerProcess>();
  #stopped = false;

  /** `onTemporary` is given only for a temporary cluster, and is called for each process that starts. */
  constructor(
    private readonly launcher: Launcher,
    private readonly detached = false,
    private readonly onTemporary?: (started: PeerProcess) => void,
  ) {}

  get running(): PeerProcess[] {
    return [...this.#running.values()];
  }

  /** A temporary cluster's logs are deleted with it, so no message may point to them. */
  get keepsLogs(): boolean {
    return !this.onTemporary;
  }

  get(name: string): PeerProcess | undefined {
    return this.#running.get(name);
  }

  start(name: string, home: string): PeerProcess {
    if (this.#stopped) throw new UnavailableError('The cluster is being stopped.');
    // A running peer rotates its own log, but one that fails at each start does not get that far.
    rotateLog(home);
    const log = openLog(logPath(home));
    const logStart = fstatSync(log).size;
    const child = spawn(process.execPath, this.launcher(name, home), {
      detached: this.detached,
      env: { ...process.env, [SPAWNED]: '1' },
      stdio: this.detached ? ['ignore', log, log] : ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    if (this.detached) child.unref();

    const ended = new Promise<Error>((settle) => {
      const end = (error: Error): void => {
        if (this.#running.get(name)?.child === child) this.#running.delete(name);
        started.failure = error;
        settle(error);
      };
      // Without a process id it never started. Other errors are about signals and messages to a dying process.
      child.on(
        'error',
        ({ message }) => child.pid ?? end(new UnavailableError(`Cannot start ${name}: ${message}`)),
      );
      child.once('exit', (status, signal) => {
        const { own, printed } = lastWords(home, logStart);
        const how = `${signal ?? `status ${status}`}${printed ? ` (${printed})` : ''}`;
        const words = own ?? `${name} ended with ${how}${this.keepsLogs ? `; see ${logPath(home)}` : ''}.`;
        end(status === 2 ? new InputError(words) : new UnavailableError(words));
      });
    });
    const started: PeerProcess = { name, child, ended };
    this.#running.set(name, started);
    this.onTemporary?.(started);
    return started;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    const { running } = this;
    const signal = (name: NodeJS.Signals): void => {
      for (const { child } of running) child.kill(name);
    };
    signal('SIGTERM');
    const timer = setTimeout(() => signal('SIGKILL'), GRACE_MS);
    await Promise.all(running.map(({ ended }) => ended));
    clearTimeout(timer);
  }
}

function openLog(path: string): number {
  try {
    return openSync(path, 'a', 0o600);
  } catch (error) {
    throw new InputError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}
