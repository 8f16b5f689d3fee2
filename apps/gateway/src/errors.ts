/** Every error that the gateway answers with, in the shape that OpenAI clients read. */

import { DeclinedError } from '@venire/node';
import { InputError, UnavailableError, type Verdict } from '@venire/protocol';
import type { Fields } from '@venire/records';

const STATUS = {
  invalid_request: 400,
  invalid_api_key: 401,
  // Clients stop at 403. They retry 409, 422 and 429, and each retry would buy a bad agent another draw.
  output_blocked: 403,
  agent_suspended: 403,
  unknown_route: 404,
  verdict_not_found: 404,
  request_too_large: 413,
  too_many_requests: 429,
  internal_error: 500,
  upstream_error: 502,
  upstream_unreadable: 502,
  audit_unavailable: 503,
  upstream_timeout: 504,
} as const;

export class Denial extends Error {
  constructor(
    readonly status: number,
    readonly error: Fields,
    readonly headers: Record<string, string> = {},
  ) {
    super(String(error.message));
  }

  get response(): Response {
    return Response.json({ error: this.error }, { status: this.status, headers: this.headers });
  }
}

export function deny(code: keyof typeof STATUS, message: string, headers?: Record<string, string>): Denial {
  const status = STATUS[code];
  const type = status < 500 ? 'invalid_request_error' : 'server_error';
  return new Denial(status, { message, type, param: null, code }, headers);
}

export const cutShort = (): Denial => deny('upstream_error', "The upstream's reply was cut short.");

/** Clients retry a 5xx unless told not to, and would pay for each reply that is refused in the same way. */
export const NO_RETRY = { 'x-should-retry': 'false' };

/** `what` must be our own text, since quoting the reply would release some of it. */
export const unreadable = (what: string): Denial =>
  deny(
    'upstream_unreadable',
    `The upstream's reply cannot be audited, and is withheld: it has ${what}.`,
    NO_RETRY,
  );

/** It quotes neither the output nor a judge, since a framework may put an error into a prompt. */
export function withheld({ proposal, state }: Verdict): Denial {
  const headers = { ...NO_RETRY, 'x-venire-verdict': proposal };
  const advice = `"venire ledger show ${proposal}" says why.`;
  const denial =
    state === 'inconclusive'
      ? deny(
          'audit_unavailable',
          `The auditors reached no verdict, so the output is withheld. ${advice}`,
          headers,
        )
      : deny('output_blocked', `Venire blocked this output. ${advice}`, headers);
  denial.error.verdict_id = proposal;
  return denial;
}

/** It gives nothing for an error that is a bug in the gateway. */
export function denialOf(error: unknown): Denial | undefined {
  if (error instanceof Denial) return error;
  if (error instanceof DeclinedError) {
    if (error.code === 'suspended') return deny('agent_suspended', error.message);
    if (error.code === 'overloaded') return deny('too_many_requests', error.message);
    if (error.code === 'oversized')
      return deny('request_too_large', `It is too large to audit: ${error.detail}.`);
  }
  if (error instanceof InputError)
    return deny('invalid_request', `The request cannot be used: ${error.message}`);
  if (error instanceof UnavailableError) return deny('audit_unavailable', error.message);
  return undefined;
}
