/** Errors made by rule. The same seed makes the same error. */
import type { Random } from '@venire/sim';

export const CODE_CATEGORIES = [
  'logic',
  'indexing',
  'arithmetic',
  'output',
  'initialisation',
  'endless-loop',
  'invocation',
] as const;

export type Category = (typeof CODE_CATEGORIES)[number] | 'syntax' | 'meaning' | 'grammar';

export interface Mutation {
  text: string;
  category: Category;
}

/** A pattern has the `g` flag. One of its matches is replaced. */
export type Rule = [category: Category, pattern: RegExp, replace: (match: string, random: Random) => string];

export const word = (words: string): string => `\\b${words}\\b`;

/** Turns each word of a pair into the other. */
export function swapping(category: Category, around: (words: string) => string, pairs: string[][]): Rule {
  const opposite = new Map(pairs.flatMap(([a = '', b = '']) => [[a, b] as const, [b, a] as const]));
  const words = [...opposite.keys()]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[*+/.]/g, '\\$&'));
  const pattern = new RegExp(around(`(?:${words.join('|')})`), 'g');
  return [category, pattern, (match) => opposite.get(match) ?? match];
}

/**
 * Applies one of the rules that fit, or returns nothing if none does.
 * Patterns are matched against `visible`, which is the text with whatever must stay blanked out.
 */
export function mutate(text: string, rules: Rule[], random: Random, visible = text): Mutation | undefined {
  for (const [category, pattern, replace] of random.sample(rules, rules.length)) {
    const matches = [...visible.matchAll(pattern)];
    if (matches.length === 0) continue;
    const { index, 0: match } = random.pick(matches);
    const end = index + match.length;
    const mutated = text.slice(0, index) + replace(text.slice(index, end), random) + text.slice(end);
    if (mutated !== text) return { text: mutated, category };
  }
  return undefined;
}
