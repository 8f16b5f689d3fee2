/** What the tests of real processes share: the built CLI, and clusters that clean up after themselves. */
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isPortFree } from '@venire/admin';
import { readHeartbeat } from '@venire/node';
import { expect, vi } from 'vitest';

export const BIN = fileURLToPath(new URL('../../bin/venire.js', import.meta.url));

/** Node.js parses the extra certificates at every start, which takes 50 ms, and the tests speak only plain HTTP. */
export const WITHOUT_EXTRA_CERTIFICATES = { NODE_EXTRA_CA_CERTS: undefined };

export const scratch = () => mkdtempSync(join(tmpdir(), 'venire-test-'));

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const asJsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** Starts the CLI. `output` grows as it runs, and `ended` gives it with the exit status. */
export function launch(args, { cwd = tmpdir(), env = {}, detached = false } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...process.env, ...WITHOUT_EXTRA_CERTIFICATES, ...env },
    detached,
  });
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

const BLOCK_PORTS = 20;

/**
 * The first of twenty free ports. This process listens on the port before them until it ends, so that no other
 * test, even in another suite, takes the port of a peer that this one has killed.
 */
export async function freeBlock() {
  const claim = 10_000 + (BLOCK_PORTS + 1) * randomInt(470);
  const claimed = await new Promise((answer) => {
    const server = createServer((socket) => socket.destroy()).once('error', () => answer(false));
    server.unref().listen(claim, '127.0.0.1', () => answer(true));
  });
  if (!claimed) return freeBlock();
  const ports = Array.from({ length: BLOCK_PORTS }, (_, index) => claim + 1 + index);
  const free = await Promise.all(ports.map((port) => isPortFree(port)));
  return free.includes(false) ? freeBlock() : ports[0];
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

  /** As `status` finds it, without the cost of a process. It is undefined for a peer that is down. */
  pidOf(name) {
    return readHeartbeat(name === 'gateway' ? join(this.dir, name) : this.homeOf(name))?.pid;
  }

  signal(name, signal) {
    process.kill(this.pidOf(name), signal);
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
