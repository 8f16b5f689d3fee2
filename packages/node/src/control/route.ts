/** A control call is one request and one answer, in JSON, on a stream of its own. Its name holds no roster, so it crosses epochs. */
import type { Stream } from '@libp2p/interface';
import { type LengthPrefixedStream, lpStream } from '@libp2p/utils';
import { InputError, MAX_BODY_BYTES } from '@venire/protocol';
import { z } from 'zod';

export const CONTROL_PROTOCOL = '/venire/control/1';

export const MAX_REQUEST_BYTES = 8 * 2 ** 20;
/** Room for the largest body that any roster allows, in base64. */
export const MAX_ANSWER_BYTES = 3 * MAX_BODY_BYTES;
export const MAX_CALLS_AT_ONCE = 32;

export interface Route<Request, Answer> {
  name: string;
  request: z.ZodType<Request>;
  response: z.ZodType<Answer>;
}

export const route = <Request, Answer>(
  name: string,
  request: z.ZodType<Request>,
  response: z.ZodType<Answer>,
): Route<Request, Answer> => ({ name, request, response });

/** The peer was reached and refused the call. It wrote the message, so show that to people and never act on it. */
export class RefusedError extends InputError {
  override readonly name: string = 'RefusedError';
}

export const requestSchema = z.object({ route: z.string(), request: z.unknown().optional() });

export const replySchema = z.union([
  z.strictObject({ refused: z.string().max(4096) }),
  z.strictObject({ unavailable: z.string().max(4096) }),
  z.strictObject({ answer: z.unknown().optional() }),
]);

export type Reply = z.infer<typeof replySchema>;

export class JsonStream {
  readonly #frames: LengthPrefixedStream;

  constructor(stream: Stream, maxBytes: number) {
    this.#frames = lpStream(stream, { maxDataLength: maxBytes, maxBufferSize: maxBytes + 16 });
  }

  async read<T>(schema: z.ZodType<T>, signal: AbortSignal): Promise<T> {
    const frame = await this.#frames.read({ signal });
    return schema.parse(JSON.parse(Buffer.from(frame.subarray()).toString()));
  }

  write(value: unknown, signal: AbortSignal): Promise<void> {
    return this.#frames.write(Buffer.from(JSON.stringify(value)), { signal });
  }
}
