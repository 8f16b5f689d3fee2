import { escapeRegExp, uniqBy } from 'es-toolkit';
import type { Mark, Marked } from '../views.ts';
import { type Dispute, WORD } from './disputes.ts';

export type Marker = (text: string) => Marked;

/** A reason may come from a compromised auditor, and must not make the page or the search large. */
const MAX_VALUES = 24;
const MAX_MARKS = 200;

/** A piece is never a backslash. The gap between pieces matches those too, so a run of them would backtrack badly. */
const PIECE = /[\p{L}\p{N}]+|[^\s\\]/gu;
/** A value must not match inside a longer word or number: 5 is not in 150, in 0.5 or in 5,000. */
const STARTS = `(?<!${WORD}|\\d[.,](?=\\d))`;
const ENDS = `(?!${WORD}|(?<=\\d)[.,]\\d)`;
const [OPENS_WORD, CLOSES_WORD] = [new RegExp(`^${WORD}`, 'u'), new RegExp(`${WORD}$`, 'u')];

/** A reason spaces a value in its own way, may cut it short, and leaves out the escapes of JSON. */
function patternOf(value: string): string {
  const whole = value.replace(/…$/, '');
  const pieces = (whole.match(PIECE) ?? []).map(escapeRegExp);
  if (pieces.length === 0) return '(?!)';
  const [opens, closes] = [OPENS_WORD.test(value), CLOSES_WORD.test(value)];
  return `${opens ? STARTS : ''}${pieces.join('[\\s\\\\]{0,8}')}${closes ? ENDS : ''}`;
}

/** `usual` is the mark of a value whose reason does not say on which side it stands. */
export function markerOf(disputes: Dispute[], usual: Mark): Marker {
  const values = uniqBy(disputes, ({ value }) => value)
    .map(({ value, mark = usual }) => [value, mark] as const)
    .slice(0, MAX_VALUES)
    .sort(([a], [b]) => b.length - a.length);
  const pattern = new RegExp(values.map(([value]) => `(${patternOf(value)})`).join('|') || '(?!)', 'giu');
  return (text) => {
    const marked: Marked = [];
    let done = 0;
    for (const match of text.matchAll(pattern)) {
      const mark = values[match.slice(1).findIndex(Boolean)]?.[1];
      marked.push({ text: text.slice(done, match.index) }, { text: match[0], mark });
      done = match.index + match[0].length;
      if (marked.length >= 2 * MAX_MARKS) break;
    }
    return [...marked, { text: text.slice(done) }].filter((piece) => piece.text !== '');
  };
}
