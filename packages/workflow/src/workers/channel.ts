import type { EventEmitter } from 'node:events';
import { deserialize, serialize } from 'node:v8';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { type BirpcReturn, createBirpc } from 'birpc';

interface ProcessEnd extends Pick<EventEmitter, 'on'> {
  send?(message: { packet: string }, sent: (error: Error | null) => void): unknown;
}

/** The methods of the process at the other end. Each takes at most one argument. */
export type Channel<Remote extends object> = BirpcReturn<Remote, object>;

/** An error loses its class between processes, and the class decides the exit status. */
function throwAsData(error: unknown): never {
  throw { message: messageOf(error), badInput: error instanceof InputError };
}

function throwAsError({ message, badInput }: { message: string; badInput: boolean }): never {
  throw badInput ? new InputError(message) : new UnavailableError(message);
}

/** Connects a process and its parent. A call to a process that dies never settles, so watch for its exit. */
export function openChannel<Remote extends object>(end: ProcessEnd, local: object): Channel<Remote> {
  return createBirpc<Remote, object>(local, {
    timeout: -1,
    // Signatures are bytes, which the process channel's own JSON would not keep.
    post: (data) => end.send?.({ packet: serialize(data).toString('base64') }, () => {}),
    // A user's module may send its parent messages of its own, such as "ready".
    on: (receive) => void end.on('message', (message) => message?.packet && receive(message.packet)),
    deserialize: (packet) => deserialize(Buffer.from(packet, 'base64')),
    resolver: (_, method) => (argument) => Promise.resolve(argument).then(method).catch(throwAsData),
    onRequest: (_, send) => send().catch(throwAsError),
  });
}
