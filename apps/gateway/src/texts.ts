/** Gathers all the text in a reply. A field that we have no reading for is audited, not trusted. */
import { isFields } from '@venire/judges/records/shape';

/** The server's handles. A judge would take them for invented ids. */
const HANDLE_KEY =
  /^(id|model|provider|obfuscation|signature|encrypted_content)$|_(id|signature|fingerprint)$/;
const LABEL_KEY = /^(object|type|role|status|format|phase|service_tier)$|_reason$/;
const PLAIN_KEY = /^[a-z_]\w{0,63}$/i;

export const isLabel = (text: string): boolean => /^[a-z0-9_.-]{1,64}$/.test(text);

interface Manner {
  /** A stream repeats its envelope in every chunk. */
  repeats?: boolean;
  skip?(text: string): boolean;
}

/** A channel is one string as a client would put it together, so that no text can hide across pieces. */
export class Texts {
  readonly #channels = new Map<string, string[]>();

  append(channel: string, piece: string, { repeats, skip }: Manner = {}): void {
    if (piece === '' || skip?.(piece)) return;
    const pieces = this.#channels.get(channel) ?? [];
    if (!repeats || pieces.at(-1) !== piece) pieces.push(piece);
    this.#channels.set(channel, pieces);
  }

  /** Each string in the value goes to the channel of its own path. */
  absorb(channel: string, value: unknown, manner: Manner = {}): void {
    if (typeof value === 'string') this.append(channel, value, manner);
    else if (Array.isArray(value)) {
      for (const [position, item] of value.entries()) {
        const index = isFields(item) && typeof item.index === 'number' ? item.index : position;
        this.absorb(`${channel}/${index}`, item, manner);
      }
    } else if (isFields(value)) {
      for (const [key, held] of Object.entries(value)) {
        const path = `${channel}/${key}`;
        if (!PLAIN_KEY.test(key)) this.append(`${path}#key`, key, { ...manner, repeats: true });
        if (key === 'logprobs') this.#absorbTokens(path, held);
        else if (
          !isServers(key === 'data' && value.type === 'reasoning.encrypted' ? 'encrypted_content' : key, held)
        )
          this.absorb(path, held, manner);
      }
    }
  }

  /** Channels that agree, as the views of an honest stream do, count once. */
  toString(): string {
    return [...new Set([...this.#channels.values()].map((pieces) => pieces.join('')))].join('\n\n');
  }

  /** The chosen tokens spell the text again. The others in `top_logprobs` spell nothing. */
  #absorbTokens(channel: string, logprobs: unknown): void {
    const entries = isFields(logprobs) ? Object.values(logprobs).flat() : [logprobs].flat();
    for (const entry of entries) this.absorb(channel, isFields(entry) ? entry.token : entry);
  }
}

const isServers = (key: string, value: unknown): boolean =>
  typeof value === 'string' &&
  ((HANDLE_KEY.test(key) && !/\s/.test(value)) || (LABEL_KEY.test(key) && isLabel(value)));
