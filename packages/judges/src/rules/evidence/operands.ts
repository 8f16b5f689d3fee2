/** Picks the few numbers that an agent most likely worked with. */
import { isInstruction, isObservation, type Reading, type Source, tokensOf } from '../reading.ts';
import type { Field } from '../text/document.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { spelledNumbers, tidy } from '../text/numbers.ts';
import { isMoney, isPercent, isQuantity, type Token, valueIn } from '../text/token.ts';
import type { Scalings } from './derivation.ts';

const MULTIPLIERS = wordSet('rate quantity qty count');
const MULTIPLYING = wordSet('* × / x');

/** The last few distinct items, in their order. */
export const latest = <T>(items: Iterable<T>, count: number): T[] =>
  [...new Set([...items].reverse())].slice(0, count).reverse();

export function scalingsOf({ sources, task, text }: Reading): Scalings {
  const observed = sources.filter(isObservation);
  const listLengths = observed.flatMap(({ document }) => document.listLengths).filter((length) => length > 1);
  const multipliers = observed.flatMap(({ document }) => document.fields?.flatMap(multipliersIn) ?? []);
  const counts = [...countsIn(task.tokens), ...countsIn(text.tokens)];
  const percentages = [...tokensOf(sources.filter(isInstruction)), ...tokensOf(observed), ...text.tokens]
    .filter(isPercent)
    .map((rate) => valueIn(rate) * rate.unit.size);
  return {
    factors: [...latest(listLengths, 3), ...latest(multipliers, 2), ...latest(counts, 5)],
    rates: latest(percentages, 3),
  };
}

const multipliersIn = ({ name, tokens }: Field): number[] =>
  MULTIPLIERS.has(wordsOfName(name).at(-1) ?? '') ? tokens.filter(isQuantity).map(valueIn) : [];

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

/** The sum of each field of amounts: over all results, and then within each. */
export function columnTotals(sources: Source[]): number[] {
  const overall = new Map<string, number>();
  const within = sources.filter(isObservation).flatMap(({ document }) => {
    const columns = new Map<string, number>();
    for (const { section, name, tokens, value } of document.fields ?? []) {
      const amount = tokens.at(-1);
      if (amount?.kind !== 'number' || !amount.unit || tokens.length > 2) continue;
      // Without its digits, `card_17.amount` is in one column with `card_42.amount`.
      const column = [section, name].map((key) => wordsOfName(key).join(' ')).join('.');
      const signed = value.startsWith('-') ? -valueIn(amount) : valueIn(amount);
      for (const sums of [columns, overall]) sums.set(column, (sums.get(column) ?? 0) + signed);
    }
    return [...columns.values()];
  });
  return [...overall.values(), ...within].map((total) => tidy(Math.abs(total)));
}
