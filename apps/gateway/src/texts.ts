/** Gathers all the text in a reply. A field that we have no reading for is audited with its name, not trusted. */
import { isFields } from '@venire/records';
import type { Screen } from './screen.ts';

interface TextOptions {
  /** A stream repeats its envelope in every chunk. */
  repeats?: boolean;
  /** The items of a list spell one text, as tokens do. */
  joins?: boolean;
  /** It may repeat the request, or give a default. */
  isSetting?: boolean;
}

/** A channel is one string as a client would put it together, so that no text can hide across pieces. */
export class Texts {
  readonly #channels = new Map<string, string[]>();

  constructor(private readonly screen: Screen) {}

  append(channel: string, piece: string, { repeats, isSetting }: TextOptions = {}): void {
    if (piece === '' || (isSetting && this.screen.isKnown(piece))) return;
    const pieces = this.#channels.get(channel) ?? [];
    if (!repeats || pieces.at(-1) !== piece) pieces.push(piece);
    this.#channels.set(channel, pieces);
  }

  /** Each string in the value goes to the channel of its own path. */
  absorb(channel: string, value: unknown, options: TextOptions = {}): void {
    if (typeof value === 'string') this.append(channel, value, options);
    else if (Array.isArray(value)) {
      for (const [position, item] of value.entries()) {
        const index = isFields(item) && typeof item.index === 'number' ? item.index : position;
        this.absorb(options.joins ? channel : `${channel}/${index}`, item, options);
      }
    } else if (isFields(value)) {
      for (const [key, held] of Object.entries(value)) {
        const path = `${channel}/${key}`;
        if (!this.screen.isKnown(key)) this.append(`${path}#key`, key, { repeats: true });
        if (key === 'logprobs') this.absorb(path, held, { joins: true });
        else if (!this.screen.isInert(key, held)) this.absorb(path, held, options);
      }
    }
  }

  /** Channels that agree, as the views of an honest stream do, count once. */
  toString(): string {
    return [...new Set([...this.#channels.values()].map((pieces) => pieces.join('')))].join('\n\n');
  }
}
