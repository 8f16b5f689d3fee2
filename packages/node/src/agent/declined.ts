import { InputError, type RefusalCode } from '@venire/protocol';

/** The agent's own checks, or its suspension, kept an output from being audited. */
export class DeclinedError extends InputError {
  constructor(
    readonly code: RefusalCode,
    readonly detail: string,
  ) {
    super(`The output was not sent: ${detail}.`);
  }
}
