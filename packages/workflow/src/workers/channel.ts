/** Calls in both directions between a process and its parent. */
import '@venire/polyfill';
import type { EventEmitter } from 'node:events';
import { deserialize, serialize } from 'node:v8';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';

type Methods = Record<string, (argument: never) => unknown>;

type Packet = { id: number } & (
  | { method: string; argument: unknown }
  | { value: unknown }
  | { error: string; badInput: boolean }
);

interface End extends Pick<EventEmitter, 'on'> {
  send?(message: { packet: string }, sent: (error: Error | null) => void): unknown;
}

/** A call to a process that dies never settles: its parent learns of the death, and ends the run. */
export class Channel<Theirs extends Methods> {
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #calls = 0;

  constructor(
    private readonly end: End,
    private readonly own: Methods,
  ) {
    end.on('message', (message: { packet?: string } | string) => {
      // A user's module may tell its parent things of its own, such as "ready".
      if (typeof message === 'object' && message?.packet) {
        void this.#receive(deserialize(Buffer.from(message.packet, 'base64')));
      }
    });
  }

  ask<M extends keyof Theirs & string>(
    method: M,
    argument: Parameters<Theirs[M]>[0],
  ): Promise<Awaited<ReturnType<Theirs[M]>>> {
    const id = ++this.#calls;
    const answer = Promise.withResolvers<unknown>();
    this.#waiting.set(id, answer);
    this.#send({ id, method, argument });
    return answer.promise as Promise<Awaited<ReturnType<Theirs[M]>>>;
  }

  /** Signatures are bytes, which the channel's own JSON would not keep. */
  #send(packet: Packet): void {
    this.end.send?.({ packet: serialize(packet).toString('base64') }, () => {});
  }

  async #receive(packet: Packet): Promise<void> {
    const { id } = packet;
    if ('method' in packet) {
      try {
        this.#send({ id, value: await this.own[packet.method]?.(packet.argument as never) });
      } catch (error) {
        this.#send({ id, error: messageOf(error), badInput: error instanceof InputError });
      }
      return;
    }
    const answer = this.#waiting.get(id);
    this.#waiting.delete(id);
    if ('value' in packet) answer?.resolve(packet.value);
    else answer?.reject(new (packet.badInput ? InputError : UnavailableError)(packet.error));
  }
}
