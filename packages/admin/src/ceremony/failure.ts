import { UnavailableError } from '@venire/protocol';
import type { JournalEntry } from './journal.ts';
import type { Finding } from './rounds/findings.ts';

const MAX_QUOTE_CHARS = 300;

/** Another's words stay on one line and in quotes, so that they cannot pass for a finding of ours. */
export const quote = (text: string): string => JSON.stringify(text.slice(0, MAX_QUOTE_CHARS));

export class CeremonyError extends UnavailableError {
  readonly findings: Finding[];

  constructor({ state, reason, findings, list }: JournalEntry, proofPath: string) {
    const outlook = list.epoch === 0 ? 'No roster was made.' : `Epoch ${list.epoch - 1} goes on.`;
    const lines = [
      `The key ceremony ${state === 'failed' ? 'failed' : 'was aborted'}: ${reason}.`,
      ...findings.map((finding) => `  ${finding.name} ${finding.reason}`),
      ...(findings.some(({ proof }) => proof) ? [`The proof is in ${proofPath}.`] : []),
      findings.length > 0
        ? `${outlook} Mend or replace whoever is named, and run the command again.`
        : outlook,
    ];
    super(lines.join('\n'));
    this.findings = findings;
  }
}

/** What an auditor did, on its way to becoming a `CeremonyError`. */
export class Misconduct extends Error {
  constructor(readonly finding: Finding) {
    super(`${finding.name} ${finding.reason}`);
  }
}
