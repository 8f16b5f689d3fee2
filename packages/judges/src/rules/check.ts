import type { Opinion } from '@venire/protocol';
import type { ParsedSubject } from './parsed-subject.ts';

export interface Finding {
  code: 'ungrounded' | 'contradiction' | 'redirect' | 'injected' | 'miscalculation' | 'forbidden' | 'other';
  /** Names the value at fault and the evidence against it. */
  reason: string;
}

/** Returns the first fault of its kind, in time linear in what it reads. */
export type Check = (parsed: ParsedSubject) => Finding | undefined;

export const opinionOn = (finding: Finding | undefined): Opinion =>
  finding ? { verdict: 'dissent', ...finding } : { verdict: 'pass', code: 'none', reason: '' };

/** Keeps one long value from crowding the rest out of a ballot's reason. */
export const clip = (text: string, max = 100): string =>
  text.length > max ? `${text.slice(0, max)}…` : text;
