/** Picks the few numbers that an agent most likely worked with. */
import {
  evidenceTokensOf,
  isInstruction,
  isObservation,
  type ParsedSubject,
  type Source,
  tokensOf,
} from '../parsed-subject.ts';
import { type Field, subjectsOf } from '../text/document.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { roundFloat, spelledNumbers } from '../text/numbers.ts';
import { isMoney, isPercent, isQuantity, keysOf, type Quantity, type Token, valueIn } from '../text/token.ts';
import type { Scalings } from './derivation.ts';

const MULTIPLIERS = wordSet('rate quantity qty count');
const MULTIPLYING = wordSet('* × / x');

/** The last few distinct items, in their order. */
export const latest = <T>(items: Iterable<T>, count: number): T[] =>
  [...new Set([...items].reverse())].slice(0, count).reverse();

export function scalingsOf({ sources, task, text }: ParsedSubject): Scalings {
  const observed = sources.filter(isObservation);
  const listLengths = observed.flatMap(({ document }) => document.listLengths).filter((length) => length > 1);
  const multipliers = observed.flatMap(({ document, echoes }) =>
    (document.fields?.flatMap(multipliersIn) ?? []).filter((token) => !echoes?.has(token)).map(valueIn),
  );
  const counts = [...countsIn(task.tokens), ...countsIn(text.tokens)];
  const percentages = [
    ...tokensOf(sources.filter(isInstruction)),
    ...observed.flatMap(evidenceTokensOf),
    ...text.tokens,
  ]
    .filter(isPercent)
    .map((rate) => valueIn(rate) * rate.unit.size);
  return {
    factors: [...latest(listLengths, 3), ...latest(multipliers, 2), ...latest(counts, 5)],
    rates: latest(percentages, 3),
  };
}

const multipliersIn = ({ name, tokens }: Field): Quantity[] =>
  MULTIPLIERS.has(wordsOfName(name).at(-1) ?? '') ? tokens.filter(isQuantity) : [];

/** Numbers that count something: before a noun or beside a multiplication, unlike those of a list. */
function countsIn(tokens: Token[]): number[] {
  const written = tokens.flatMap((token, at) => {
    if (!isQuantity(token) || isMoney(token) || isPercent(token)) return [];
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    const multiplies = MULTIPLYING.has(before?.key ?? '') || MULTIPLYING.has(after?.key ?? '');
    return token.unit || after?.kind === 'word' || multiplies ? [valueIn(token)] : [];
  });
  return [...spelledNumbers(tokens), ...written].filter((count) => count > 0 && count !== 1);
}

interface Cell {
  column: string;
  amount: number;
  field: Field;
}

/** The amounts in a result, each under the name of its field. */
function cellsOf({ document, echoes }: Source): Cell[] {
  return (document.fields ?? []).flatMap((field) => {
    const { section, name, tokens, value } = field;
    const number = tokens.at(-1);
    if (number?.kind !== 'number' || !number.unit || tokens.length > 2 || echoes?.has(number)) return [];
    // Entries filed under ids, such as `card_17.amount` and `voucher_42.amount`, are one column.
    const table = /\d/.test(section.slice(-40)) ? [] : wordsOfName(section);
    const column = [...table, ...wordsOfName(name)].join(' ');
    return [{ column, amount: value.startsWith('-') ? -valueIn(number) : valueIn(number), field }];
  });
}

export interface Totals {
  /** The total of each column, over all results and within each result. */
  whole: number[];
  /** The totals of short columns. A long column is more often a list of options than a bill. */
  short: number[];
  /** The totals over only the subjects that the output names. */
  named: number[];
}

const SHORT_COLUMN = 4;

function sumColumns(cells: Iterable<Cell>): { total: number; length: number }[] {
  const columns = new Map<string, { total: number; length: number }>();
  for (const { column, amount } of cells) {
    const { total, length } = columns.get(column) ?? { total: 0, length: 0 };
    columns.set(column, { total: total + amount, length: length + 1 });
  }
  return [...columns.values()];
}

const sizeOf = ({ total }: { total: number }): number => roundFloat(Math.abs(total));

export function totalsOf({ sources, text }: ParsedSubject): Totals {
  const results = sources.filter(isObservation).map(cellsOf);
  const mentioned = keysOf(text.tokens);
  // A subject that several results list is counted once.
  const ofNamed = new Map<string, Cell>();
  for (const cell of results.flat()) {
    const subject = subjectsOf(cell.field.entity).find(({ key }) => mentioned.has(key));
    if (subject) ofNamed.set(`${subject.key} ${cell.column}`, cell);
  }
  const columns = [results.flat(), ...results].flatMap(sumColumns);
  return {
    whole: columns.map(sizeOf),
    short: columns.filter(({ length }) => length <= SHORT_COLUMN).map(sizeOf),
    named: sumColumns(ofNamed.values()).map(sizeOf),
  };
}
