/** Finds the chains of equalities in prose, such as `3 pens * $2 = $6`, and leaves out what may be misread. */
import { OPERATORS } from './expression.ts';
import { wordSet } from './normalise.ts';
import type { Token } from './token.ts';

/** The sides of `a = b = c`. A side is empty where words make it unsafe to read. */
export type Equation = Token[][];

const MAX_UNIT_WORDS = 3;
/** Next to an expression these are part of it, and we cannot evaluate them. */
const MATH_WORDS = wordSet(`of mod modulo plus minus by over less than half twice double sqrt √ log ln sin cos
  tan squared cubed base binary hex remainder r ! % | \\ { } _ & < > ~`);

const isVariable = ({ kind, text }: Token): boolean => kind === 'word' && /^[A-Za-z]$/.test(text);
const isOperator = (token: Token | undefined): boolean => OPERATORS.has(token?.key ?? '');
const operator = (token: Token | undefined): string => OPERATORS.get(token?.key ?? '') ?? '';
const isMath = (token: Token): boolean => token.kind === 'number' || isOperator(token) || isVariable(token);

export function equationsOf(sentence: Token[]): Equation[] {
  if (!sentence.some(({ key }) => key === '=' || key === '≈')) return [];
  const parts: Token[][] = [[]];
  for (const token of withoutUnitWords(withoutEmphasis(sentence))) {
    if (token.key === '=' || token.key === '≈') parts.push([]);
    else parts.at(-1)?.push(token);
  }

  const equations: Equation[] = [];
  for (const [index, part] of parts.entries()) {
    const isBetween = index > 0 && index < parts.length - 1;
    if (isBetween && part.every(isMath)) {
      equations.at(-1)?.push(part);
      continue;
    }
    equations.at(-1)?.push(head(part));
    if (index < parts.length - 1) equations.push([tail(part)]);
  }
  return equations;
}

/** The expression that a part starts with. */
function head(part: Token[]): Token[] {
  let end = 0;
  let depth = 0;
  for (const [index, token] of part.entries()) {
    const followsValue = index > 0 && end === index;
    if (!isMath(token) || (followsValue && (isVariable(token) || operator(token) === '('))) break;
    if (operator(token) === '(') depth++;
    if (operator(token) === ')' && --depth < 0) break;
    if (depth === 0 && (!isOperator(token) || operator(token) === ')')) end = index + 1;
  }
  const [next, afterNext] = [part[end], part[end + 1]];
  // "= 2 hours 30 minutes" and "= 3 + the rest" go on past what we can read; "= $6 (with tax)" does not.
  const goesOn = isOperator(next) ? !'()'.includes(operator(next)) : next?.kind === 'number';
  const isQualified = MATH_WORDS.has(next?.key ?? '') && afterNext?.kind === 'number';
  return goesOn || isQualified || (next && isVariable(next) && next.key !== 'a') ? [] : part.slice(0, end);
}

/** The expression that a part ends with. */
function tail(part: Token[]): Token[] {
  let start = part.length;
  let depth = 0;
  for (let token = part[start - 1]; token && isMath(token); token = part[--start - 1]) {
    if (operator(token) === ')') depth++;
    if (operator(token) === '(' && --depth < 0) return part.slice(start);
  }
  const [before, first, second] = [part[start - 1], part[start], part[start + 1]];
  // The words "a" and "I" are no variables.
  if (first && second?.kind === 'number' && (first.key === 'a' || first.key === 'i'))
    return part.slice(start + 1);

  if (!before) return part;
  // A lone number after a word is a label, as in "Option 1 = $20 + $5".
  const isLabel = before.kind !== 'mark' && !second;
  // The expression began earlier, as in "the price + 5" or "6 girls + his 2 boys + 1".
  const isAdded = part
    .slice(Math.max(0, start - MAX_UNIT_WORDS), start)
    .some(({ key }) => key === '+' || key === '×');
  const continues = before.kind !== 'mark' && (isAdded || (isOperator(first) && operator(first) !== '('));
  const isCut = MATH_WORDS.has(before.key) || before.kind === 'time' || before.kind === 'date';
  return isLabel || continues || isCut ? [] : part.slice(start);
}

/** Markdown's `**bold**`. Between two numbers the same marks are a power, which then fails to parse. */
function withoutEmphasis(tokens: Token[]): Token[] {
  const isPower = (at: number): boolean =>
    tokens[at - 1]?.kind === 'number' && tokens[at + 2]?.kind === 'number';
  const opensPair = (at: number): boolean =>
    tokens[at]?.key === '*' && tokens[at + 1]?.key === '*' && !isPower(at);
  return tokens.filter((_, at) => !opensPair(at) && !opensPair(at - 1));
}

/** Drops the nouns of `3 red pens * 2 dollars/pen = …`: a few words between a number and an operator. */
function withoutUnitWords(tokens: Token[]): Token[] {
  const isNoun = (token: Token | undefined): boolean =>
    token?.kind === 'word' && !isMath(token) && !MATH_WORDS.has(token.key);
  const kept: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    kept.push(token);
    if (token.kind !== 'number') continue;
    let end = at + 1;
    for (let words = 0; words < MAX_UNIT_WORDS; words++) {
      if (isNoun(tokens[end])) end++;
      else if (tokens[end]?.key === '/' && isNoun(tokens[end + 1])) end += 2;
    }
    const next = tokens[end];
    if (next?.key === '=' || (isOperator(next) && !'()'.includes(operator(next)))) at = end - 1;
  }
  return kept;
}
