/** Serves the model on loopback for as long as the tests run. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { install, MODEL } from './install.ts';

const START_MS = 120_000;

export default async function serve(project: TestProject): Promise<() => void> {
  const { server, weights } = await install();
  const port = await freePort();
  const threads = process.env.VENIRE_MODEL_THREADS ?? '1';
  // One slot keeps the last prompt cached, and a pool's auditors all send the same one.
  const options = `--host 127.0.0.1 --port ${port} --alias ${MODEL} --threads ${threads} --ctx-size 8192 --parallel 1`;
  const template = fileURLToPath(new URL('tools.jinja', import.meta.url));
  const child = spawn(server, ['--model', weights, '--chat-template-file', template, ...options.split(' ')], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log = `${log}${chunk}`.slice(-2000);
  });
  const stop = (): void => void child.kill('SIGKILL');
  process.once('exit', stop);

  const origin = `http://127.0.0.1:${port}`;
  const deadline = Date.now() + START_MS;
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || Date.now() > deadline)
      throw new Error(`llama-server did not start:\n${log}`);
    await sleep(200);
  }
  project.provide('baseUrl', `${origin}/v1`);
  return stop;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
