/** How Python is started: inside bubblewrap, or bare for a user who has opted out. */
import type { SpawnOptions } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HARNESS } from './harness.ts';

export const LIMITS = {
  /** This counts processor time, so that a busy machine fails no solution. */
  cpuSeconds: 5,
  /** This stops a program that sleeps or waits. */
  wallMs: 30_000,
  /** This limits the address space of each process. */
  memoryBytes: 512 * 2 ** 20,
  /** Threads count too. */
  processes: 8,
  /** This limits each file, and all files together. */
  diskBytes: 16 * 2 ** 20,
  openFiles: 64,
  outputBytes: 2 ** 20,
};

export type Limits = typeof LIMITS;

export interface Launch {
  command: string;
  args: string[];
  options: Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'>;
  cleanUp?(): void;
}

const NOBODY = 65534;
const PYTHON_ARGS = ['-s', '-B', '-u', '-c', HARNESS];
/** A fixed hash seed gives sets the same order in every run. */
const PYTHON_ENV = { PYTHONHASHSEED: '0', PYTHONUTF8: '1', OPENBLAS_NUM_THREADS: '1' };
const SYSTEM_PATHS = ['/usr', '/bin', '/lib', '/lib64', '/etc/ld.so.cache', '/etc/alternatives'];

export function sandboxed({ diskBytes }: Limits): Launch {
  const env = { ...PYTHON_ENV, PATH: '/usr/bin:/usr/local/bin:/bin', HOME: '/tmp' };
  const args = [
    ['--unshare-all', '--unshare-user', '--disable-userns', '--cap-drop', 'ALL'],
    ['--die-with-parent', '--new-session', '--hostname', 'sandbox', '--clearenv'],
    ...Object.entries(env).map(([name, value]) => ['--setenv', name, value]),
    ...SYSTEM_PATHS.map((path) => ['--ro-bind-try', path, path]),
    ['--dev', '/dev', '--size', String(diskBytes), '--tmpfs', '/tmp', '--chdir', '/tmp'],
    // Both are in memory and have no size, so only /tmp is left writable.
    ['--remount-ro', '/dev', '--remount-ro', '/'],
    ['python3', ...PYTHON_ARGS],
  ].flat();
  // The kernel does not hold root to a limit on processes.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  return { command: 'bwrap', args, options: { cwd: '/', env: { PATH: process.env.PATH }, ...user } };
}

export function bare(): Launch {
  const cwd = mkdtempSync(join(tmpdir(), 'venire-python-'));
  return {
    command: 'python3',
    args: PYTHON_ARGS,
    options: { cwd, env: { ...PYTHON_ENV, PATH: process.env.PATH, HOME: cwd } },
    cleanUp: () => rmSync(cwd, { recursive: true, force: true }),
  };
}
