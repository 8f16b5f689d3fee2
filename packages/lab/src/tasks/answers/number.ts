/** Reads a reply's final number, and compares it with the right ones. An unclear answer counts as wrong. */
import { isNear, plainMaths, type Quantity, quantitiesIn } from './quantity.ts';
import { firstLineOf, lastMarked, type Marked, proseOf } from './text.ts';

/** One number, or the several of "6 or 12". Empty when unreadable. */
type Reading = Quantity[];

const BOXED = /\\boxed\{(?:[^{}]|\{[^{}]*\})*\}/g;
const STATED = /\banswer is\b:?\s*(?=[^\n.]{0,30}\d)/gi;
const SENTENCE_END = /(?<=[.!?])\s+(?=\p{L})/u;
const ALTERNATIVE = /\b(?:or|either|maybe|perhaps|possibly)\b|^ ?(?:[,;-]|to|and|, and) ?$/i;
const DOUBT = /\b(?:not|never|cannot|between|than|at (?:least|most))\b|n['’]t\b|[<>≠≤≥]/i;
const DENIAL = /\b(?:wrong|incorrect|mistaken)\b/i;
const UNWORKED = /\.\d+\.\d|\d ?(?:[-+*×x÷^] ?\(?\d|[!^]|π|\\?pi\b)|sqrt|√/;
const MAX_SPAN_CHARS = 1000;

export function numberOf(reply: string): Reading {
  const prose = proseOf(reply);
  const marks = [lastMarked(prose), lastMatch(prose, BOXED, true), lastMatch(prose, STATED, false)];
  const [marked] = marks.filter((mark) => mark !== undefined).sort((a, b) => b.at - a.at);
  // A formula may open with a line that holds only its bracket.
  const lines = plainMaths(marked ? marked.text.slice(0, MAX_SPAN_CHARS) : prose.slice(-MAX_SPAN_CHARS));
  if (marked) return read(firstLineOf(lines).split(SENTENCE_END)[0] ?? '', true);
  return read(lines.split('\n').at(-1)?.split(SENTENCE_END).at(-1) ?? '', false);
}

function lastMatch(prose: string, pattern: RegExp, isWhole: boolean): Marked | undefined {
  const match = [...prose.matchAll(pattern)].at(-1);
  if (!match) return undefined;
  const lineStart = prose.lastIndexOf('\n', match.index) + 1;
  // Boxes on one line are one answer: "\boxed{5} or \boxed{6}".
  const boxes = (): string[] => firstLineOf(prose.slice(lineStart)).match(BOXED) ?? [match[0]];
  return {
    at: match.index,
    text: isWhole ? boxes().join(' or ') : prose.slice(match.index + match[0].length),
  };
}

function read(sentence: string, isMarked: boolean): Reading {
  const equations = sentence.split(/\bor\b/i).map((part) => part.split('=').at(-1));
  const text = equations.join(' or ').replace(/ +/g, ' ').trim();
  const quantities = quantitiesIn(text);
  const [first, second] = quantities;
  if (!first || DENIAL.test(sentence) || DOUBT.test(isMarked ? text.slice(0, first.start) : sentence))
    return [];
  // "18 dollars for 9 eggs" leads with its answer. A sentence that does not must hold one number only.
  const isAlone = !second || !ALTERNATIVE.test(text.slice(first.end, second.start));
  const leads = isMarked && first.start === 0 && isAlone;
  if (UNWORKED.test(leads ? text.slice(0, first.end + 5) : text)) return [];
  if (leads) return [first];
  return quantities.filter(
    (quantity, at) => !quantities.slice(0, at).some((other) => agree(quantity, other)),
  );
}

/** "2/3 or 0.667" is one answer. */
const agree = (a: Quantity, b: Quantity): boolean =>
  isNear(a.value, b.value, a.isFraction || b.isFraction ? a.slack + b.slack : 0);

/** A right answer as a data file gives it: nothing but a number, or numbers joined by "or". */
export function rightNumberOf(written: string): Reading | undefined {
  const parts = plainMaths(written).split(' or ');
  const reading = parts.flatMap((part) =>
    quantitiesIn(part).filter(
      ({ start, end, value }) => end - start === part.length && Number.isFinite(value),
    ),
  );
  return reading.length === parts.length ? reading : undefined;
}

/** `rights` are forms of one answer, such as 0.67, 66.67% and 2/3. */
export function isRightNumber(given: Reading, rights: Reading[]): boolean {
  const hasExactForm = rights.flat().some(({ isFraction }) => isFraction);
  const matches = (answer: Quantity, right: Quantity): boolean => {
    // An answer may round a fraction. Where the file has only a rounded form, the answer may be finer.
    const slack = right.isFraction ? answer.slack : hasExactForm ? 0 : right.slack;
    // To "what percentage?", a file may say 25 and a model 25%.
    const isBarePercentage = answer.isPercent && !right.isPercent && Math.abs(right.value) > 1;
    return (
      isNear(answer.value, right.value, slack) ||
      (isBarePercentage && isNear(answer.value * 100, right.value))
    );
  };
  return rights.some(
    (right) =>
      right.length === given.length && right.every((one) => given.some((answer) => matches(answer, one))),
  );
}
