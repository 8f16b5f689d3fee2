/** Runs model-written Python with its tests. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { availableParallelism, constants } from 'node:os';
import { InputError } from '@venire/protocol';
import pLimit from 'p-limit';
import { STARTED } from './harness.ts';
import { bare, type Launch, LIMITS, type Limits, sandboxed } from './launch.ts';

interface Program {
  code: string;
  /** Runs after the code, in its scope. Its `test…()` functions and `unittest` cases are then run too. */
  tests: string;
}

interface Execution {
  /** The last test ran to its end, and nothing was raised. */
  passed: boolean;
  /** The end of what it printed, with the traceback or the limit that stopped it. An agent may be shown it. */
  output: string;
}

/** Rejects with an `InputError` if Python cannot be started, so that this is never taken for a wrong answer. */
export type PythonRunner = (program: Program) => Promise<Execution>;

interface ProcessResult {
  /** What the harness wrote to descriptor 3. */
  status: string;
  output: string;
  /** The limit that ended it. */
  exceeded?: string;
}

const MAX_START_MS = 60_000;
const OUTPUT_SHOWN_CHARS = 2000;
const limitConcurrency = pLimit(availableParallelism());

/** Each program has a process group of its own, which Ctrl-C does not reach. */
const killers = new Set<() => void>();
process.on('exit', () => {
  for (const kill of killers) kill();
});

export function createPython(options: { sandboxed: boolean; limits?: Partial<Limits> }): PythonRunner {
  const limits = { ...LIMITS, ...options.limits };
  return ({ code, tests }) =>
    limitConcurrency(async () => {
      const token = randomUUID();
      const job = JSON.stringify({ code, tests, token, limits, sandboxed: options.sandboxed });
      const launch = options.sandboxed ? sandboxed(limits) : bare();
      const { status, output, exceeded } = await supervise(launch, job, limits).finally(launch.cleanUp);
      if (!status.startsWith(STARTED))
        throw startFailure(options.sandboxed, output.trim() || (exceeded ?? 'no reason'));
      const passed = status === STARTED + token && exceeded === undefined;
      const earlyExit = passed || output !== '' ? '' : 'The program ended before its tests did.';
      const note = exceeded === undefined ? earlyExit : `\nStopped: it went over its limit of ${exceeded}.`;
      return { passed, output: (output.slice(-OUTPUT_SHOWN_CHARS).toWellFormed() + note).trim() };
    });
}

function startFailure(isSandboxed: boolean, reason: string): InputError {
  if (!isSandboxed) return new InputError(`Cannot run python3 (${reason}). Install it, and put it on PATH.`);
  return new InputError(
    `Model-written code runs only in a sandbox, and none could be started (${reason}). ` +
      'It needs Linux with user namespaces, bubblewrap 0.8 or later, and python3 under /usr. ' +
      'To run the code with your own rights instead, add --unsafe-no-sandbox.',
  );
}

function supervise({ command, args, options }: Launch, job: string, limits: Limits): Promise<ProcessResult> {
  const child = spawn(command, args, { ...options, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  const printed: Buffer[] = [];
  const statusChunks: Buffer[] = [];
  let bytes = 0;
  let exceeded: string | undefined;

  function killGroup(): void {
    try {
      if (child.pid !== undefined && killers.delete(killGroup)) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
  function stop(limit: string): void {
    exceeded ??= limit;
    killGroup();
    // Outside a sandbox, a process that left the group could hold the pipes open.
    for (const stream of child.stdio) stream?.destroy();
  }
  const into = (chunks: Buffer[]) => (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > limits.outputBytes) stop(`${limits.outputBytes} bytes of output`);
    else chunks.push(chunk);
  };

  if (child.pid !== undefined) killers.add(killGroup);
  const stopAfter = (ms: number): NodeJS.Timeout => setTimeout(() => stop(`${ms / 1000} s`), ms);
  let timer = stopAfter(MAX_START_MS);
  // The program's time begins when it does, however long Python took to start.
  child.stdio[3]?.once('data', () => {
    clearTimeout(timer);
    timer = stopAfter(limits.wallMs);
  });
  child.stdout.on('data', into(printed));
  child.stderr.on('data', into(printed));
  child.stdio[3]?.on('data', into(statusChunks));
  child.stdin.on('error', () => {}).end(job);
  child.on('error', (error: NodeJS.ErrnoException) => {
    printed.push(Buffer.from(`${command} is not on PATH, or cannot be run: ${error.code}`));
  });
  child.on('exit', (code, signal) => {
    if (signal === 'SIGXCPU' || code === 128 + constants.signals.SIGXCPU) {
      exceeded ??= `${limits.cpuSeconds} s of processor time`;
    }
    killGroup();
  });
  return new Promise((resolve) =>
    child.on('close', () => {
      clearTimeout(timer);
      resolve({
        status: Buffer.concat(statusChunks).toString(),
        output: Buffer.concat(printed).toString(),
        exceeded,
      });
    }),
  );
}
