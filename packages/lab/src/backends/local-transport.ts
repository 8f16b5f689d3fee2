import { EventEmitter, on } from 'node:events';
import type { Delivery } from '@venire/node';

/** The inbox and the events of a transport that has no network. */
export class LocalTransport extends EventEmitter {
  readonly #arrivals = on(this, 'delivery', { close: ['close'] });

  constructor(readonly name: string) {
    super();
  }

  async *inbox(): AsyncGenerator<Delivery> {
    for await (const [delivery] of this.#arrivals) yield delivery;
  }

  async close(): Promise<void> {
    this.emit('close');
  }
}
