/** Evaluates arithmetic by recursive descent. Nothing that an agent wrote is ever run as code. */
import type { Token } from './token.ts';

export type Variables = ReadonlyMap<string, number>;

const MAX_DEPTH = 64;

/** Each spelling of an operator or bracket, and the one that the parser reads. */
export const OPERATORS: ReadonlyMap<string, string> = new Map(
  ['+', '-', '* × · ⋅ times', '/ ÷', '^', '( [', ') ]'].flatMap((spellings) =>
    spellings.split(' ').map((spelling): [string, string] => [spelling, spellings.charAt(0)]),
  ),
);

/** The value, or NaN unless the tokens are exactly one expression. `percent` is what 1% stands for. */
export function evaluate(tokens: Token[], variables: Variables, percent = 0.01): number {
  let at = 0;
  const take = (operator: string): boolean => {
    const found = OPERATORS.get(tokens[at]?.key ?? '') === operator;
    if (found) at++;
    return found;
  };

  function sum(depth: number): number {
    let value = product(depth);
    for (;;) {
      if (take('+')) value += product(depth);
      else if (take('-')) value -= product(depth);
      else return value;
    }
  }

  function product(depth: number): number {
    let value = signed(depth);
    for (;;) {
      if (take('*')) value *= signed(depth);
      else if (take('/')) value /= signed(depth);
      else return value;
    }
  }

  function signed(depth: number): number {
    if (depth > MAX_DEPTH) {
      at = tokens.length;
      return Number.NaN;
    }
    if (take('-')) return -signed(depth + 1);
    const base = atom(depth);
    return take('^') ? base ** signed(depth + 1) : base;
  }

  function atom(depth: number): number {
    if (take('(')) {
      const value = sum(depth + 1);
      return take(')') ? value : Number.NaN;
    }
    const token = tokens[at++];
    if (token?.kind !== 'number') return variables.get(token?.text ?? '') ?? Number.NaN;
    // In `2g + 4` the letter may be a unit or an unknown.
    if (token.unit && /\d[a-z]$/i.test(token.text) && !token.unit.currency) return Number.NaN;
    // The minus of `$-5` is inside the token.
    const sign = /^\D{1,4}-/.test(token.text) ? -1 : 1;
    return (
      sign * token.readings[0] * (token.unit?.dimension === 'percent' ? token.unit.size * 100 * percent : 1)
    );
  }

  const value = sum(0);
  return at === tokens.length ? value : Number.NaN;
}
