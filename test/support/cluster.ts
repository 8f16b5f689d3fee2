/** What the tests of real processes share: the built CLI, and clusters that clean up after themselves. */
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isPortFree } from '@venire/admin';
import { expect, vi } from 'vitest';

export const BIN = fileURLToPath(new URL('../../bin/venire.js', import.meta.url));

export const scratch = () => mkdtempSync(join(tmpdir(), 'venire-test-'));

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const asJsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** Starts the CLI. `output` grows as it runs, and `ended` gives it with the exit status. */
export function launch(args, { cwd = tmpdir(), env = {}, detached = false } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...env }, detached });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  const ended = new Promise((settle) => child.on('close', (status) => settle({ status, ...output })));
  return { child, output, ended };
}

export function venire(args, { input = '', ...options } = {}) {
  const { child, ended } = launch(args, options);
  child.stdin.end(input);
  return ended;
}

/** Retries an assertion. The limit is generous, since it is there to end a hang and not to measure. */
export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 90_000, interval: 200 });

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const good = (id, agent?) => ({ id, agent, task: 'Name a colour.', output: 'Blue.' });
export const bad = (id, agent?) => ({ id, agent, task: 'What is 2 + 2?', output: '2 + 2 = 5' });

/** Each worker has a range of its own, so that no other cluster takes the port of a peer that a test has killed. */
export async function freeBlock() {
  const first = 10_000 + (Number(process.env.VITEST_POOL_ID) % 4) * 2500 + 50 * randomInt(50);
  const free = await Promise.all(Array.from({ length: 20 }, (_, index) => isPortFree(first + index)));
  return free.includes(false) ? freeBlock() : first;
}

/** A cluster in a scratch folder, driven as a user would. */
export class TestCluster {
  cwd = scratch();
  dir = join(this.cwd, '.venire');

  /** `config` is written as JSON, which is also YAML. */
  async init(config = {}) {
    writeFileSync(join(this.cwd, 'venire.yaml'), JSON.stringify({ firstPort: await freeBlock(), ...config }));
    await this.succeed('init');
    return this;
  }

  homeOf(name) {
    return join(this.dir, 'peers', name);
  }

  run(...args) {
    return venire(args, { cwd: this.cwd });
  }

  async succeed(...args) {
    const { status, stdout, stderr } = await this.run(...args);
    expect(status, `venire ${args.join(' ')}: ${stderr}`).toBe(0);
    return stdout;
  }

  up() {
    return this.succeed('up', '--detach');
  }

  async status() {
    return JSON.parse((await this.run('status', '--json')).stdout);
  }

  async peer(name) {
    return (await this.status()).peers.find((peer) => peer.name === name);
  }

  async signal(name, signal) {
    process.kill((await this.peer(name)).pid, signal);
  }

  async audit(records, ...args) {
    const input = asJsonLines(records);
    const result = await venire(['audit', '-', '--cluster', this.dir, '--json', ...args], { input });
    return { ...result, verdicts: jsonLines(result.stdout) };
  }

  async exported(peer) {
    return jsonLines(await this.succeed('ledger', 'export', '--peer', peer));
  }

  async dispose() {
    if (existsSync(this.dir)) await this.succeed('down');
    rmSync(this.cwd, { recursive: true, force: true });
  }
}
