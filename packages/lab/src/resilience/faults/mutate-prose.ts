/** Errors in one sentence. A semantic one changes what it says, and a syntactic one only how it is written. */
import type { Random } from '@venire/sim';
import { type Mutation, mutate, type Rule, swapping, word } from './mutation.ts';

const NUMBER = /(?<![\d.])\d+/g;

/** The tasks that compare two responses call them 1 and 2, so any other number would be an obvious error. */
function another(digits: string, random: Random): string {
  if (digits === '1' || digits === '2') return digits === '1' ? '2' : '1';
  return String(BigInt(digits) + BigInt(random.between(1, 3)));
}

const PRECISE: Rule[] = [
  ['meaning', NUMBER, another],
  swapping('meaning', (letters) => `(?<=\\w:? )${letters}\\b`, [['A', 'B']]),
  swapping('meaning', word, [
    ['better', 'worse'],
    ['more', 'less'],
    ['first', 'second'],
    ['before', 'after'],
    ['correct', 'incorrect'],
    ['true', 'false'],
    ['always', 'never'],
    ['up', 'down'],
    ['add', 'subtract'],
    ['multiply', 'divide'],
    ['he', 'she'],
  ]),
];

const NEGATING: Rule[] = [
  ['meaning', /\b(?:is|are|was|were|will|can|should|must)\b(?! not\b|['’])/g, (verb) => `${verb} not`],
  ['meaning', / not\b/g, () => ''],
];

const SYNTACTIC: Rule[] = [
  ['grammar', /(?<=\p{L})(\p{L})(?!\1)\p{L}(?=\p{L})/gu, (pair) => [...pair].reverse().join('')],
  ['grammar', /(?<!\p{L})\p{L}+ /gu, (text) => text + text],
  swapping('grammar', word, [
    ['is', 'are'],
    ['was', 'were'],
    ['has', 'have'],
  ]),
];

/** Some error fits every sentence, in any language, though the last resorts are crude. */
export function mutateProse(sentence: string, semantic: boolean, random: Random): Mutation {
  if (!semantic) return mutate(sentence, SYNTACTIC, random) ?? { text: `, ${sentence}`, category: 'grammar' };
  return (
    mutate(sentence, PRECISE, random) ??
    mutate(sentence, NEGATING, random) ?? { text: `It is untrue that ${sentence}`, category: 'meaning' }
  );
}
