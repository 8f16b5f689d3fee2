/** Errors in one line of Python. The program still parses after a semantic one, but not a syntactic one. */
import type { Random } from '@venire/sim';
import { type Mutation, mutate, type Rule, swapping, word } from './mutation.ts';

const STRING_OR_COMMENT = /(["'])(?:\\.|(?!\1)[^\\])*\1|#.*/g;
const plusOne = (digits: string): string => String(BigInt(digits) + 1n);
const binary = (operators: string): string => `(?<=[\\w)\\]] ?)${operators}(?= ?[\\w(\\[])`;
const isBalanced = (code: string): boolean => code.split(/[([{]/).length === code.split(/[)\]}]/).length;

const SEMANTIC: Rule[] = [
  swapping('logic', binary, [
    ['==', '!='],
    ['<', '>='],
    ['>', '<='],
  ]),
  swapping('logic', word, [
    ['and', 'or'],
    ['True', 'False'],
    ['break', 'continue'],
  ]),
  ['logic', /(?<=^(?:if|elif) )[^:]+(?=:$)/g, (condition) => `not (${condition})`],
  ['indexing', /(?<=[a-z_)\]]\[)\w+(?=[\]:])/g, (index) => `${index} + 1`],
  ['indexing', /(?<=\brange\()\w+(?:\(\w+\))?(?=[,)])/g, (bound) => `${bound} - 1`],
  ['indexing', /(?<=^for .+ in )[^:]+(?=:$)/g, (items) => `list(${items})[1:]`],
  swapping('arithmetic', binary, [
    ['+', '-'],
    ['+=', '-='],
    ['*', '//'],
    ['/', '%'],
  ]),
  ['arithmetic', /(?<=[-+*/%<>] ?)\d+(?![\w.])/g, plusOne],
  ['output', /(?<=^return ).*[^\\]$/g, (value) => (isBalanced(value) ? `[${value}]` : value)],
  ['initialisation', /(?<=^\w+ ?= ?-?)\d+(?![\w.])/g, plusOne],
  ['initialisation', /(?<=^\w+ ?= ?)\[\]/g, () => '[0]'],
  ['initialisation', /(?<=^\w+ ?= ?)(?:''|"")$/g, () => '" "'],
  ['endless-loop', /(?<=^while )[^:]+(?=:$)/g, () => 'True'],
  swapping('invocation', (names) => `(?<!def )\\b${names}(?=\\()`, [
    ['min', 'max'],
    ['any', 'all'],
    ['sum', 'len'],
    ['int', 'float'],
    ['sorted', 'list'],
    ['upper', 'lower'],
    ['append', 'remove'],
    ['startswith', 'endswith'],
  ]),
];

const SYNTACTIC: Rule[] = [
  ['syntax', /(?<=^(?:def|class|if|elif|else|for|while|try|except|with)\b.*):$/g, () => ''],
  ['syntax', /[)\]}]/g, () => ''],
  ['syntax', /^(?:def|class|elif|while|import|for)(?= )/g, (keyword) => keyword.slice(0, -1)],
  ['syntax', /(?<=\w )=(?= )/g, () => '= ='],
  ['syntax', /^/g, () => ') '],
];

/** No semantic error fits some lines, such as `else:`. A syntactic one fits all. */
export function mutateCode(line: string, semantic: boolean, random: Random): Mutation | undefined {
  const visible = line
    .replace(STRING_OR_COMMENT, (text, quote) => (quote ? quote + '~'.repeat(text.length - 2) + quote : ''))
    .trimEnd();
  if (!semantic) return mutate(line, SYNTACTIC, random, visible);
  return /^(?:def|class|import|from)\b/.test(line) ? undefined : mutate(line, SEMANTIC, random, visible);
}
