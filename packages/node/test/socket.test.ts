import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectIn, HolderGoneError, listenIn, rpcOver } from '../src/handover/socket.ts';

async function callerOf(serve) {
  const dir = mkdtempSync(join(tmpdir(), 'venire-test-'));
  const close = listenIn(dir, serve);
  const socket = await connectIn(dir);
  onTestFinished(() => {
    socket.destroy();
    close();
    rmSync(dir, { recursive: true });
  });
  return rpcOver(socket, {});
}

test('the largest request comes through whole, with every kind of line break in it', async () => {
  const rpc = await callerOf((socket) => rpcOver(socket, { echo: (text) => text }));
  const text = `\n\r\u2028\u2029\\\u2028\ud800${'€'.repeat(2 ** 24 / 3)}`;
  expect((await rpc.echo(text)) === text).toBe(true);
});

test('a holder that ends in the middle of an answer counts as gone', async () => {
  const rpc = await callerOf((socket) => socket.once('data', () => socket.end('{"t":"s","r":"comm')));
  await expect(rpc.echo('')).rejects.toBeInstanceOf(HolderGoneError);
});
