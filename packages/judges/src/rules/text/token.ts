/** The pieces that text is cut into. Equal values have equal keys, however they were spelt. */

interface TokenBase {
  text: string;
  key: string;
}

export interface Id extends TokenBase {
  kind: 'id';
  /** Ids of one shape are taken to name things of one sort: `A041` and `A102`, but not `TX-7731`. */
  shape: string;
}

export interface DateToken extends TokenBase {
  kind: 'date';
  /** `YYYY-MM-DD`, or `MM-DD` where no year is given. `01/02/2024` has two readings. */
  readings: string[];
}

export interface Unit {
  dimension: 'money' | 'percent' | 'length' | 'mass' | 'volume' | 'data' | 'duration';
  /** The size in the dimension's base unit. */
  size: number;
  currency?: string;
}

export interface Quantity extends TokenBase {
  kind: 'number';
  /** The possible values, without a sign and with the likeliest first. `1.250` has two. */
  readings: [number, ...number[]];
  /** The place value of its last digit: 0.01 for `3.50`, and 100,000 for `1.2 million`. */
  step: number;
  unit?: Unit;
}

export type Token = Id | DateToken | Quantity | (TokenBase & { kind: 'time' | 'word' | 'mark' });

export const isId = (token: Token): token is Id => token.kind === 'id';

export const isQuantity = (token: Token): token is Quantity => token.kind === 'number';

type Measured<Dimension> = Quantity & { unit: Unit & { dimension: Dimension } };

export const isMoney = (token: Token): token is Measured<'money'> =>
  isQuantity(token) && token.unit?.dimension === 'money';

export const isPercent = (token: Token): token is Measured<'percent'> =>
  isQuantity(token) && token.unit?.dimension === 'percent';

export const valueIn = ({ readings }: Quantity): number => readings[0];

export const keysOf = (tokens: Token[]): Set<string> => new Set(tokens.map(({ key }) => key));

/** Matches a sticky pattern at one place. Every such pattern is bounded, so reading stays linear. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
