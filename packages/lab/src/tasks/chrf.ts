/** chrF (Popović, 2015) of one sentence, as sacreBLEU 2 computes it by default, but from 0 to 1. */
import { mean, sum } from '@venire/eval';

const ORDERS = [1, 2, 3, 4, 5, 6];
const BETA = 2;

export function chrF(translation: string, reference: string): number {
  const [given, wanted] = [charactersOf(translation), charactersOf(reference)];
  // An order that either text is too short for is left out of the means.
  const orders = ORDERS.filter((order) => order <= Math.min(given.length, wanted.length)).map((order) => {
    const available = gramsOf(wanted, order);
    const matches = sum([...gramsOf(given, order)].map(([gram, n]) => Math.min(n, available.get(gram) ?? 0)));
    return { precision: matches / (given.length - order + 1), recall: matches / (wanted.length - order + 1) };
  });
  const precision = mean(orders.map((order) => order.precision));
  const recall = mean(orders.map((order) => order.recall));
  return precision > 0 ? ((1 + BETA ** 2) * precision * recall) / (BETA ** 2 * precision + recall) : 0;
}

const charactersOf = (text: string): string[] => [...text.replace(/\p{White_Space}/gu, '')];

function gramsOf(characters: string[], order: number): Map<string, number> {
  const counts = new Map<string, number>();
  for (let at = 0; at + order <= characters.length; at++) {
    const gram = characters.slice(at, at + order).join('');
    counts.set(gram, (counts.get(gram) ?? 0) + 1);
  }
  return counts;
}
