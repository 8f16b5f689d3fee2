import { UnavailableError } from '@venire/protocol';

export type FailureKind =
  | 'timeout'
  | 'unreachable'
  | 'unauthorized'
  | 'rate-limited'
  | 'server-error'
  | 'too-long'
  | 'bad-request'
  | 'malformed';

/** A call that brought no usable reply. Its message never holds the key. */
export class ModelFailure extends UnavailableError {
  override readonly name: string = 'ModelFailure';

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** How long the server asked the client to wait. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  get transient(): boolean {
    return this.kind === 'unreachable' || this.kind === 'rate-limited' || this.kind === 'server-error';
  }
}

// There is no standard code for an overflowing context, so this matches each server's wording.
export const OVERFLOW =
  /context[ _](length|size|window)|(prompt|input) is too long|too many (input )?tokens|input token count/i;

export function kindOfRefusal(status: number, complaint: string): FailureKind {
  if (status === 401 || status === 403) return 'unauthorized';
  if (status === 429) return 'rate-limited';
  if (status === 413 || OVERFLOW.test(complaint)) return 'too-long';
  return status >= 500 || status === 408 || status === 409 ? 'server-error' : 'bad-request';
}

/** `Retry-After` holds seconds or a date (RFC 9110, 10.2.3). OpenAI and Azure add a finer header. */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const fine = headers.get('retry-after-ms') ?? '';
  const standard = headers.get('retry-after') ?? '';
  const number = /^\d+(\.\d+)?$/;
  if (number.test(fine)) return Number(fine);
  if (number.test(standard)) return Number(standard) * 1000;
  const date = Date.parse(standard);
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}
