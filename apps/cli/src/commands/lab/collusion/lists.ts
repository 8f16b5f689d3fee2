/** Parsers for options that take several values, to sweep over them. */
import { InvalidArgumentError } from 'commander';
import { wholeNumber } from '../../../conventions.ts';

type Parser<T> = (text: string) => T;

export const listOf =
  <T>(parse: Parser<T | T[]>): Parser<T[]> =>
  (text) => [...new Set(text.split(',').flatMap((item) => parse(item.trim())))];

export const oneOf =
  <T extends string>(names: readonly T[]): Parser<T> =>
  (text) => {
    const known = names.find((name) => name === text);
    if (known) return known;
    throw new InvalidArgumentError(`Choose from ${names.join(', ')}.`);
  };

/** `2`, `4,7,10` or `0-4`. */
export const wholeNumbers = (min: number, max: number): Parser<number[]> =>
  listOf((item) => {
    const [, from = item, to = from] = /^(\d+)-(\d+)$/.exec(item) ?? [];
    const first = wholeNumber(min, max)(from);
    const last = wholeNumber(first, max)(to);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
