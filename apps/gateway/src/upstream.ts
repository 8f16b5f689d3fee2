/** The model server behind the gateway. Its key leaves this file only in a request to it. */
import type { GatewayConfig } from '@venire/config';
import type { Fields } from '@venire/records';
import { eventsIn, fieldsIn, jsonIn, wholeText } from './body.ts';
import type { Dialect, Reply } from './dialect.ts';
import { type Denial, deny, NO_RETRY, unreadable } from './errors.ts';
import { listingOf } from './models.ts';
import type { Screen } from './screen.ts';
import { upstreamError } from './upstream-error.ts';
import { isNumericId } from './vocabulary.ts';

/** A shorter key is a placeholder such as "ollama", which an honest output may well hold. */
const SHORTEST_SECRET = 12;
const REQUEST_HEADERS = /^openai-(beta|organization|project)$/;
const LIMIT_HEADERS =
  /^(retry-after(-ms)?|x-ratelimit-(limit|remaining|reset)(-(requests|tokens)(-(minute|day))?)?)$/;
/** A count, or a span such as `6m0s`. */
const FIGURE = /^\d[\d.dhms]{0,24}$/;

const picked = (headers: Headers, keeps: (name: string, value: string) => boolean): Record<string, string> =>
  Object.fromEntries([...headers].filter(([name, value]) => keeps(name, value)));

/** Headers are not audited, so only those with no room for words come through. */
function isSafeHeader(name: string, value: string): boolean {
  if (name === 'x-request-id') return isNumericId(value);
  if (name === 'x-should-retry') return value === 'true' || value === 'false';
  if (name === 'retry-after' && new Date(value).toUTCString() === value) return true;
  return LIMIT_HEADERS.test(name) && FIGURE.test(value);
}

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
      ...picked(client.headers, (name) => REQUEST_HEADERS.test(name)),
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
      throw deny('upstream_error', 'The upstream redirects. Give its final address as baseUrl.', NO_RETRY);
    // Clients take any status outside HTTP's range for a broken connection.
    const status = response.status < 600 ? response.status : 502;
    throw upstreamError(status, jsonIn(text) ?? text, this.headersOf(response));
  }

  headersOf({ headers }: Response): Record<string, string> {
    return picked(headers, (name, value) => isSafeHeader(name, value) && !this.#holdsKey(value));
  }

  async listModels(route: string, client: Request, left: AbortSignal): Promise<string> {
    const { signal, clear } = this.deadline(left);
    try {
      const { body } = await this.open(route, client, signal);
      const listing = JSON.stringify(listingOf(fieldsIn(await wholeText(body, signal))));
      if (this.#holdsKey(listing)) throw unreadable("the upstream's key in it");
      return listing;
    } finally {
      clear();
    }
  }

  /** `onValue` hears of the reply, or of each event, as the upstream sent it. */
  async readReply(
    body: Response['body'],
    dialect: Dialect,
    screen: Screen,
    signal: AbortSignal,
    onValue?: (value: Fields) => void,
  ): Promise<Reply> {
    const checked = (text: string): Fields => {
      const value = fieldsIn(text);
      onValue?.(value);
      const failure = dialect.failureIn(value);
      if (failure) throw upstreamError(502, failure);
      return screen.clean(value);
    };
    const reply = screen.request.stream
      ? dialect.readStream(await eventsIn(body, checked, dialect, signal), screen)
      : dialect.readWhole(checked(await wholeText(body, signal)), screen);
    if (this.#holdsKey(reply.wire + JSON.stringify(reply.output)))
      throw unreadable("the upstream's key in it");
    return reply;
  }

  #holdsKey(json: string): boolean {
    const key = this.#key ?? '';
    return key.length >= SHORTEST_SECRET && json.includes(JSON.stringify(key).slice(1, -1));
  }
}
