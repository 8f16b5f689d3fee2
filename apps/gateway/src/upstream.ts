/** The model server behind the gateway. Its key leaves this file only in a request to it. */
import type { GatewayConfig } from '@venire/cluster/gateway/config';
import { type Fields, isFields } from '@venire/judges/records/shape';
import { eventsIn, fieldsIn, jsonIn, wholeText } from './body.ts';
import type { Dialect, Reply } from './dialect.ts';
import { Denial, deny, unreadable } from './errors.ts';

/** A shorter key is a placeholder such as "ollama", which an honest output may well hold. */
const SHORTEST_SECRET = 12;
const REQUEST_HEADERS = /^openai-(beta|organization|project)$/;
const REPLY_HEADERS = /^(x-request-id|retry-after|retry-after-ms|x-should-retry|x-ratelimit-.*)$/;

const picked = (headers: Headers, names: RegExp): Record<string, string> =>
  Object.fromEntries([...headers].filter(([name]) => names.test(name)));

export interface Deadline {
  signal: AbortSignal;
  clear(): void;
}

export class Upstream {
  readonly #timeoutMs: number;
  readonly #baseUrl: string;
  readonly #key: string | undefined;

  constructor({ baseUrl, timeoutMs }: NonNullable<GatewayConfig['upstream']>, key: string | undefined) {
    this.#timeoutMs = timeoutMs;
    this.#baseUrl = baseUrl.replace(/\/+$/, '');
    this.#key = key;
  }

  /** A signal that fires when the client has left, or the upstream's time is up. */
  deadline(left: AbortSignal): Deadline {
    const stop = new AbortController();
    const late = (): Denial =>
      deny('upstream_timeout', `The upstream did not finish in ${this.#timeoutMs} ms.`);
    const timer = setTimeout(() => stop.abort(late()), this.#timeoutMs);
    left.addEventListener('abort', () => stop.abort(left.reason));
    if (left.aborted) stop.abort(left.reason);
    return { signal: stop.signal, clear: () => clearTimeout(timer) };
  }

  /** Sends on the client's request, and returns a successful response whose body is still to be read. */
  async open(route: string, client: Request, signal: AbortSignal, body?: string): Promise<Response> {
    const headers = {
      ...picked(client.headers, REQUEST_HEADERS),
      ...(body && { 'content-type': 'application/json' }),
      ...(this.#key && { authorization: `Bearer ${this.#key}` }),
    };
    const url = `${this.#baseUrl}${route}${new URL(client.url).search}`;
    // A redirect would send the conversation to a host that the user did not name.
    const init = { method: body ? 'POST' : 'GET', redirect: 'manual', headers, body, signal } as const;
    const response = await fetch(url, init).catch((error) => {
      signal.throwIfAborted();
      throw deny('upstream_error', `The upstream cannot be reached (${error.cause?.code ?? 'no answer'}).`);
    });
    if (response.ok) return response;
    const text = await wholeText(response.body, signal);
    if (response.status < 400)
      throw deny('upstream_error', 'The upstream redirects. Give its final address as baseUrl.');
    const said = jsonIn(text);
    const complaint = isFields(said) ? (said.error ?? said) : text.slice(0, 2000);
    throw this.#complaint(response.status, complaint, this.headersOf(response));
  }

  headersOf({ headers }: Response): Record<string, string> {
    return JSON.parse(this.#redact(picked(headers, REPLY_HEADERS)));
  }

  /** For what no model wrote, such as the list of models. */
  async list(route: string, client: Request, left: AbortSignal): Promise<string> {
    const { signal, clear } = this.deadline(left);
    try {
      return this.#redact(fieldsIn(await wholeText((await this.open(route, client, signal)).body, signal)));
    } finally {
      clear();
    }
  }

  async readReply(
    body: Response['body'],
    dialect: Dialect,
    request: Fields,
    signal: AbortSignal,
  ): Promise<Reply> {
    const checked = (text: string): Fields => {
      const value = fieldsIn(text);
      const failure = dialect.failureIn(value);
      if (failure) throw this.#complaint(502, failure);
      return value;
    };
    const reply = request.stream
      ? dialect.readStream(await eventsIn(body, checked, dialect, signal), request)
      : dialect.readWhole(checked(await wholeText(body, signal)), request);
    const secret = (this.#key?.length ?? 0) >= SHORTEST_SECRET && JSON.stringify(this.#key).slice(1, -1);
    if (secret && (reply.wire + JSON.stringify(reply.output)).includes(secret))
      throw unreadable("the upstream's key in it");
    return reply;
  }

  #complaint(status: number, said: unknown, headers?: Record<string, string>): Denial {
    // One provider puts the output that it could not parse into its error.
    const { failed_generation, ...error } = isFields(said) ? said : ({ message: said } as Fields);
    const message = error.message || error.detail || `The upstream answered ${status}.`;
    const fallback = deny('upstream_error', '').error;
    const whole = isFields(said) && error.message ? error : { ...fallback, ...error, message };
    return new Denial(status, JSON.parse(this.#redact(whole)), headers);
  }

  /** A complaint about a key tends to quote it, whole or with stars in the middle. */
  #redact(value: unknown): string {
    const key = this.#key;
    return JSON.stringify(value, (_, held) =>
      key && typeof held === 'string'
        ? held.replace(/\S+/g, (word) => (isKeyLike(word, key) ? '[key]' : word))
        : held,
    );
  }
}

function isKeyLike(word: string, key: string): boolean {
  if (word.includes('***')) return true;
  if (key.length >= SHORTEST_SECRET) return word.includes(key.slice(0, SHORTEST_SECRET));
  return word.split(/["'`=:,.()<>]/).includes(key) || word === key;
}
