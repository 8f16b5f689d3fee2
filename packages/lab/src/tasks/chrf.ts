/** chrF (Popović, 2015) of one sentence, as sacreBLEU 2 computes it by default, but from 0 to 1. */
import { countBy, meanBy, sum, windowed } from 'es-toolkit';

const ORDERS = [1, 2, 3, 4, 5, 6];
const BETA = 2;

export function chrF(translation: string, reference: string): number {
  const [given, wanted] = [charactersOf(translation), charactersOf(reference)];
  // An order that either text is too short for is left out of the means.
  const orders = ORDERS.filter((order) => order <= Math.min(given.length, wanted.length)).map((order) => {
    const available = gramsOf(wanted, order);
    const counts = Object.entries(gramsOf(given, order));
    const matches = sum(counts.map(([gram, count]) => Math.min(count, available[gram] ?? 0)));
    return { precision: matches / (given.length - order + 1), recall: matches / (wanted.length - order + 1) };
  });
  const precision = meanBy(orders, (order) => order.precision);
  const recall = meanBy(orders, (order) => order.recall);
  return precision > 0 ? ((1 + BETA ** 2) * precision * recall) / (BETA ** 2 * precision + recall) : 0;
}

const charactersOf = (text: string): string[] => [...text.replace(/\p{White_Space}/gu, '')];

/** An n-gram is too short to be the name of an inherited property, such as `valueOf`. */
const gramsOf = (characters: string[], order: number): Record<string, number> =>
  countBy(windowed(characters, order), (gram) => gram.join(''));
