/** Runs an example as its README says, with nothing in its environment but what it is given. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const root = fileURLToPath(new URL('../..', import.meta.url));
export const EXAMPLES = join(root, 'examples');
const PYTHON = join(EXAMPLES, '.venv/bin/python');

const execute = (command, args, options = {}) =>
  promisify(execFile)(command, args, { cwd: EXAMPLES, ...options });

export async function installPython() {
  if (!existsSync(PYTHON)) await execute(process.env.PYTHON ?? 'python3', ['-m', 'venv', '.venv']);
  const venire = [join(root, 'packages/python'), '-c', join(root, 'packages/python/constraints.txt')];
  await execute(PYTHON, [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--no-compile',
    '-r',
    'python/requirements.txt',
    ...venire,
  ]);
}

export async function run(file, args, env, signal) {
  const [command, ...loader] = file.endsWith('.py') ? [PYTHON] : [process.execPath, '--import', 'tsx'];
  const ended = await execute(command, [...loader, file, ...args], { env, signal }).catch((error) => error);
  return { status: ended.code ?? ended.signal ?? 0, stdout: ended.stdout, stderr: ended.stderr };
}
