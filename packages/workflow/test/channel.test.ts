import { EventEmitter } from 'node:events';
import { InputError, UnavailableError } from '@venire/protocol';
import { expect, test } from 'vitest';
import { openChannel } from '../src/workers/channel.ts';

/** Serves the methods at one end of a pair that passes only JSON, as a process's channel does. */
function connect(methods) {
  const [near, far] = [new EventEmitter(), new EventEmitter()];
  const sendingTo = (end) => ({
    send: (message) => end.emit('message', JSON.parse(JSON.stringify(message))),
  });
  openChannel(Object.assign(far, sendingTo(near)), methods);
  return { near, remote: openChannel(Object.assign(near, sendingTo(far)), {}) };
}

test("a call keeps its bytes, and a module's own messages are ignored", async () => {
  const { near, remote } = connect({ reverse: (bytes) => bytes.reverse() });
  for (const message of ['ready', null, { ready: true }]) near.emit('message', message);
  expect(await remote.reverse(Uint8Array.of(1, 2))).toEqual(Uint8Array.of(2, 1));
});

test.each([
  [new InputError('Bad.'), InputError, 'Bad.'],
  [new TypeError('Broken.'), UnavailableError, 'Broken.'],
  [undefined, UnavailableError, 'undefined'],
])('a method that throws %s rejects the call', async (thrown, kind, message) => {
  const call = connect({ fail: () => Promise.reject(thrown) }).remote.fail();
  await expect(call).rejects.toBeInstanceOf(kind);
  await expect(call).rejects.toThrow(message);
});
