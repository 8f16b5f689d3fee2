import type { Connection, Stream } from '@libp2p/interface';
import { LengthPrefixedDecoder } from '@libp2p/utils';
import { maxMessageBytes, type Roster } from '@venire/protocol';
import { backlogBytes, cut } from './libp2p.ts';

const LENGTH_BYTES = 4;
const HEARTBEAT_MS = 2000;
/** Counted in heartbeats, so that a peer whose own event loop stalled does not blame the others. */
const MAX_MISSED_HEARTBEATS = 4;

export interface LinkListener {
  frame(bytes: Uint8Array): void;
  oversized(): void;
  closed(): void;
}

/** One long-lived stream to one peer, in frames of a 32-bit length and a message. An empty frame is a heartbeat. */
export class Link {
  readonly #heartbeat: NodeJS.Timeout;
  #missedHeartbeats = 0;
  #closed = false;

  constructor(
    roster: Roster,
    private readonly stream: Stream,
    readonly connection: Connection,
    private readonly listener: LinkListener,
  ) {
    const decoder = new LengthPrefixedDecoder({
      maxDataLength: maxMessageBytes(roster),
      maxBufferSize: backlogBytes(roster),
      lengthDecoder: (buffer) => Buffer.from(buffer.subarray(0, LENGTH_BYTES)).readUInt32BE(),
      encodingLength: () => LENGTH_BYTES,
    });
    stream.maxWriteBufferLength = backlogBytes(roster);
    stream.addEventListener('close', () => this.close());
    stream.addEventListener('message', ({ data }) => {
      this.#missedHeartbeats = 0;
      try {
        for (const frame of decoder.decode(data)) listener.frame(frame.subarray());
      } catch {
        // The start of the next frame cannot be found after this.
        listener.oversized();
        this.close();
      }
    });
    this.#heartbeat = setInterval(() => {
      if (++this.#missedHeartbeats > MAX_MISSED_HEARTBEATS) this.close();
      else this.send([new Uint8Array()]);
    }, HEARTBEAT_MS);
  }

  /** One write for all the messages, and so one encrypted packet where they fit. */
  send(messages: Uint8Array[]): void {
    const parts = messages.flatMap((message) => {
      const length = Buffer.allocUnsafe(LENGTH_BYTES);
      length.writeUInt32BE(message.length);
      return [length, message];
    });
    try {
      this.stream.send(Buffer.concat(parts));
    } catch {
      this.close();
    }
  }

  /** The whole connection goes, so that the gossip streams start afresh with the next link. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    clearInterval(this.#heartbeat);
    cut(this.connection, 'The link was closed');
    this.listener.closed();
  }
}
