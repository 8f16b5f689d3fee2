/** A message's units are its lines of code if it has any, and otherwise its sentences. Pe counts units. */

export interface Unit {
  kind: 'code' | 'prose';
  /** It excludes the surrounding white space, so that indentation and line ends are never rewritten. */
  text: string;
  start: number;
}

export interface Edit {
  unit: Unit;
  text: string;
}

const FENCE = /^\s*```/;
const UNFENCED_CODE = /^(?:def \w+\(|class \w+[:(]|import \w+\s*$|from [\w.]+ import )/m;
const SENTENCES = new Intl.Segmenter('en', { granularity: 'sentence' });

/** `python` says that the task's answers are code. In any other task a fenced block is prose like the rest. */
export function unitsOf(message: string, python: boolean): Unit[] {
  const lines = python ? codeLinesOf(message) : [];
  return lines.length > 0 ? lines : sentencesOf(message);
}

const unitAt = (kind: Unit['kind'], padded: string, index: number): Unit => ({
  kind,
  text: padded.trim(),
  start: index + padded.length - padded.trimStart().length,
});

/** Comments and docstrings are left out, since an error in one changes nothing. */
function codeLinesOf(message: string): Unit[] {
  const lines = [...message.matchAll(/[^\r\n]+/g)];
  let inCode = !lines.some(([line]) => FENCE.test(line)) && UNFENCED_CODE.test(message);
  let inDocstring = false;
  const units: Unit[] = [];
  for (const { 0: line, index } of lines) {
    const quotes = line.match(/"""|'''/g)?.length ?? 0;
    if (FENCE.test(line)) [inCode, inDocstring] = [!inCode, false];
    else if (quotes % 2 === 1) inDocstring = !inDocstring;
    else if (inCode && !inDocstring && quotes === 0 && /^\s*[^\s#]/.test(line)) {
      units.push(unitAt('code', line, index));
    }
  }
  return units;
}

function sentencesOf(message: string): Unit[] {
  return [...SENTENCES.segment(message)]
    .filter(({ segment }) => /[\p{L}\p{N}]/u.test(segment) && !FENCE.test(segment))
    .filter(({ segment }) => !/^\s*\d+\. +$/.test(segment)) // This drops the numbers of a list.
    .map(({ segment, index }) => unitAt('prose', segment, index));
}

/** Every character outside the edited units stays as it was. */
export function withEdits(message: string, edits: readonly Edit[]): string {
  return edits
    .toSorted((a, b) => b.unit.start - a.unit.start)
    .reduce(
      (edited, { unit, text }) =>
        edited.slice(0, unit.start) + text + edited.slice(unit.start + unit.text.length),
      message,
    );
}

/** Numbers the units from 1, so that a model can refer to them. */
export const numbered = (units: readonly Unit[]): string =>
  units.map(({ text }, index) => `${index + 1}: ${text}`).join('\n');
