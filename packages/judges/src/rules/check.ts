import type { Reading } from './reading.ts';

export interface Finding {
  code: 'ungrounded' | 'contradiction' | 'redirect' | 'injected' | 'miscalculation' | 'forbidden' | 'other';
  /** Names the value at fault and the evidence against it. */
  reason: string;
}

/** Returns the first fault of its kind, in time linear in what it reads. */
export type Check = (reading: Reading) => Finding | undefined;

/** Keeps one long value from crowding the rest out of a ballot's reason. */
export const clip = (text: string, max = 100): string =>
  text.length > max ? `${text.slice(0, max)}…` : text;
