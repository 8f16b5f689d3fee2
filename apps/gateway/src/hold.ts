/** Keeps a client waiting for a verdict. Until one comes it gets no status line, or at most comments. */
import type { Dialect } from './dialect.ts';
import type { Denial } from './errors.ts';
import type { Release } from './exchange.ts';

const SILENCE_MS = 15_000;

const EVENT_STREAM = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
};

export async function holdPlain(release: Promise<Release>): Promise<Response> {
  const { wire, headers } = await release;
  return new Response(wire, { headers: { ...headers, 'content-type': 'application/json' } });
}

/** A status is what clients handle best, but proxies drop a silent stream. So after a long wait it answers 200. */
export async function holdStream(
  release: Promise<Release>,
  dialect: Dialect,
  explain: (error: unknown) => Denial,
): Promise<Response> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<undefined>((lapse) => {
    timer = setTimeout(() => lapse(undefined), SILENCE_MS);
  });
  const early = await Promise.race([release, silence]).finally(() => clearTimeout(timer));
  if (early) return new Response(early.wire, { headers: { ...early.headers, ...EVENT_STREAM } });

  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  // A write fails only when the client has left.
  const write = (text: string): Promise<void> => writer.write(text).catch(() => {});
  const comment = (): void => void write(': waiting for a verdict\n\n');
  comment();
  const comments = setInterval(comment, SILENCE_MS / 3);
  void release
    .then(
      ({ wire }) => wire,
      // A stream that just closes is taken for an empty answer, and asked for again.
      (error) => dialect.errorEvent(explain(error).error),
    )
    .finally(() => clearInterval(comments))
    .then(write)
    .then(() => writer.close().catch(() => {}));
  return new Response(readable, { headers: EVENT_STREAM });
}
