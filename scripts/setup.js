// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * When a file, or anything in a folder, last changed; 0 if it does not exist.
 * @param {string} path
 * @returns {number}
 */
function changedAtMs(path) {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  const names = readdirSync(join(root, path)).filter((name) => name !== 'node_modules' && name !== 'test');
  return Math.max(0, ...names.map((name) => changedAtMs(join(path, name))));
}

/**
 * @param {string} command
 * @returns {void}
 */
function run(command) {
  console.error(`Setting up: ${command}`);
  // Standard output is kept for the command that follows, which may print JSON.
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAtMs('node_modules/.package-lock.json') < changedAtMs('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --loglevel=error');
}
const sources = ['packages', 'apps', 'tsdown.config.ts', 'package-lock.json'];
const builtAtMs = Math.min(...['dist/venire.js', 'dist/dashboard/index.html'].map(changedAtMs));
if (builtAtMs < Math.max(...sources.map(changedAtMs))) run('npm run --silent build');
