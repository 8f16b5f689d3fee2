import type { EventEmitter } from 'node:events';
import { deserialize, serialize } from 'node:v8';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { type BirpcReturn, createBirpc } from 'birpc';

interface ProcessEnd extends Pick<EventEmitter, 'on'> {
  send?(message: { packet: string }, sent: (error: Error | null) => void): unknown;
}

/** Calls between a process and its parent. A call to a process that dies never settles, so watch for its exit. */
export const openChannel = <Remote extends object>(
  end: ProcessEnd,
  local: object,
): BirpcReturn<Remote, object> =>
  createBirpc<Remote, object>(local, {
    timeout: -1,
    // Signatures are bytes, which the process channel's own JSON would not keep.
    post: (data) => end.send?.({ packet: serialize(data).toString('base64') }, () => {}),
    // A user's module may send its parent messages of its own, such as "ready".
    on: (receive) => void end.on('message', (message) => message?.packet && receive(message.packet)),
    deserialize: (packet) => deserialize(Buffer.from(packet, 'base64')),
    // An error loses its class between processes, and the class decides the exit status.
    resolver: (_, method) => (argument) =>
      Promise.resolve(argument)
        .then(method)
        .catch((error) =>
          Promise.reject({ message: messageOf(error), badInput: error instanceof InputError }),
        ),
    onRequest: (_, send) =>
      send().catch(({ message, badInput }) =>
        Promise.reject(new (badInput ? InputError : UnavailableError)(message)),
      ),
  });
