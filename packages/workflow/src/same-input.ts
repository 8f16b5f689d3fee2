import { isDeepStrictEqual } from 'node:util';

/** Parsing rounds a long number, and two accounts may differ only in their last digits. */
const longNumbersIn = (text: string): string[] => text.match(/[\d.]{16,}/g)?.sort() ?? [];

const meaningOf = (text: string): unknown => [JSON.parse(text.trim() || '{}'), longNumbersIn(text)];

/** Whether two calls have the same arguments. A model does not keep to one spacing, or one order of keys. */
export function isSameInput(a: string, b: string): boolean {
  try {
    return a === b || isDeepStrictEqual(meaningOf(a), meaningOf(b));
  } catch {
    return false;
  }
}
