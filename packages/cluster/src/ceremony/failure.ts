import { UnavailableError } from '@venire/protocol';
import type { Finding } from './rounds/findings.ts';

const MAX_QUOTE_CHARS = 300;

/** Another's words stay on one line and in quotes, so that they cannot pass for a finding of ours. */
export const quote = (text: string): string => JSON.stringify(text.slice(0, MAX_QUOTE_CHARS));

export class CeremonyError extends UnavailableError {
  constructor(
    message: string,
    readonly findings: Finding[],
  ) {
    super(message);
  }
}

/** What an auditor did, on its way to becoming a `CeremonyError`. */
export class Misconduct extends Error {
  constructor(readonly finding: Finding) {
    super(`${finding.name} ${finding.reason}`);
  }
}
