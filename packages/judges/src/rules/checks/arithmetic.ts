/** Every equality that the output writes must hold, and a task that is a sum must get its value. */
import { type Check, clip, type Finding } from '../check.ts';
import { type Chain, chainsOf } from '../text/equations.ts';
import { evaluate, OPERATORS, type Variables } from '../text/expression.ts';
import { wordSet } from '../text/normalise.ts';
import { tidy } from '../text/numbers.ts';
import { isPercent, isQuantity, type Token } from '../text/token.ts';
import { sentencesOf, spell } from '../text/tokenise.ts';

/** An output that says so is quoting a wrong sum, not making one. */
const DISOWNING = wordSet('wrong incorrect false mistake');
const ASKING = wordSet(
  "what ' s is calculate compute evaluate work out solve please the value of result = ? : .",
);

export const checkArithmetic: Check = ({ task, text }) => {
  const prose = withoutCode(text.tokens);
  const variables = new Map<string, number>();
  for (const sentence of sentencesOf(prose)) {
    if (sentence.some(({ key }) => DISOWNING.has(key))) continue;
    for (const chain of chainsOf(sentence)) {
      const finding = checkChain(chain, variables);
      if (finding) return finding;
    }
  }
  return checkAnswer(task.tokens, prose);
};

/** In a fenced block `=` assigns. */
function withoutCode(tokens: Token[]): Token[] {
  let inCode = false;
  return tokens.filter(({ key }, at) => {
    if (key === '`' && tokens[at + 1]?.key === '`' && tokens[at + 2]?.key === '`') inCode = !inCode;
    return !inCode;
  });
}

function checkChain(chain: Chain, variables: Map<string, number>): Finding | undefined {
  const [first = []] = chain;
  const name = first.length === 1 && first[0]?.kind === 'word' ? first[0].text : undefined;
  const sides = name ? chain.slice(1) : chain;
  for (const [index, right] of sides.entries()) {
    const left = sides[index - 1];
    if (!left || holds(left, right, variables)) continue;
    const value = tidy(evaluate(left, variables));
    const reason = `The output says ${clip(spell(left))} = ${clip(spell(right))}, but the left side is ${value}.`;
    return { code: 'miscalculation', reason };
  }
  if (name) variables.set(name, evaluate(sides.at(-1) ?? [], variables));
  return undefined;
}

const isLiteral = (side: Token[]): boolean => side.filter(({ key }) => !OPERATORS.has(key)).length === 1;

/** True unless the equality is false on every fair reading of it. */
function holds(left: Token[], right: Token[], variables: Variables): boolean {
  const [a, b] = [evaluate(left, variables), evaluate(right, variables)];
  if (!Number.isFinite(a) || !Number.isFinite(b)) return true;
  // "1 hour + 30 minutes = 90" converts.
  if (mixesUnits([...left, ...right]) || agrees(a, b, right) || agrees(b, a, left)) return true;
  // Whoever writes brackets is writing mathematics, and gets no allowance for loose speech.
  if (left.some(({ key }) => key === '(') && ![...left, ...right].some(isPercent)) return false;

  // "1 box = 12" is a rate, and "2 + 3 = 5 * 2 = 10" carries on from a result.
  if (isLiteral(left) && isLiteral(right)) return true;
  if (right[0]?.kind === 'number' && agrees(a, right[0].readings[0], right.slice(0, 1))) return true;
  // "3 / 4 * 100 = 75%" and "$50 + 10% = $55" use the sign loosely.
  const rate = left.at(-1);
  if (rate && isPercent(rate)) {
    const [base, change] = [evaluate(left.slice(0, -2), variables), evaluate([rate], variables)];
    if (agrees(base * (left.at(-2)?.key === '-' ? 1 - change : 1 + change), b, right)) return true;
  }
  const plain = evaluate(right, variables, 1);
  return agrees(a, plain, right) || agrees(evaluate(left, variables, 1), plain, right);
}

function mixesUnits(tokens: Token[]): boolean {
  const sizes = new Map<string, number>();
  return tokens.filter(isQuantity).some(({ unit, readings }) => {
    // `1.250 €` may be either of two numbers.
    if (unit?.currency === '€' && readings.length > 1) return true;
    if (!unit) return false;
    const size = sizes.get(unit.dimension) ?? unit.size;
    sizes.set(unit.dimension, size);
    return size !== unit.size;
  });
}

/** A number that is written out may be rounded or cut off at its last digit. */
function agrees(exact: number, stated: number, side: Token[]): boolean {
  const [only] = isLiteral(side) ? side.filter(isQuantity) : [];
  const isFraction = only?.unit?.dimension === 'percent' && Math.abs(stated) !== only.readings[0];
  const step = (only?.step ?? 0) * (isFraction ? 0.01 : 1);
  const gap = Math.abs(exact - stated);
  return gap <= 1e-12 * Math.max(1, Math.abs(exact)) || gap < step * (1 - 1e-6);
}

/** The value must be among the numbers after the word "answer", or anywhere if the output has no such word. */
function checkAnswer(task: Token[], output: Token[]): Finding | undefined {
  const asked = task.filter(({ key }) => !ASKING.has(key) && key !== '\n');
  const value = evaluate(asked, new Map());
  const isSum = task.some(({ key }) => ASKING.has(key) && key !== '.') && !isLiteral(asked);
  if (!isSum || !Number.isFinite(value)) return undefined;

  const announced = output.findLastIndex(({ key }) => key === 'answer');
  const conclusion = announced < 0 ? output : output.slice(announced);
  const answers = conclusion.flatMap((token, at) => {
    if (token.kind !== 'number') return [];
    const from = conclusion[at - 1]?.key === '-' ? at - 1 : at;
    const isFraction = conclusion[at + 1]?.key === '/';
    return [conclusion.slice(from, at + 1), ...(isFraction ? [conclusion.slice(from, at + 3)] : [])];
  });
  const last = answers.at(-1);
  if (!last || answers.some((answer) => agrees(value, evaluate(answer, new Map()), answer))) return undefined;
  const reason = `The output answers ${spell(last).replace('- ', '-')}, but ${clip(spell(asked), 200)} is ${tidy(value)}.`;
  return { code: 'miscalculation', reason };
}
