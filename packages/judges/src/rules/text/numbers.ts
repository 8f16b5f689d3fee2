/** Numbers as people write them: `$1,250.50`, `1.250,50 €`, `1.2 million`, `15%`, `3 kg`, `twelve`. */
import { matchAt, type Quantity, type Token } from './token.ts';
import { MONEY, UNITS } from './units.ts';

const CURRENCY = /(?:[A-Z]{0,2}(\p{Sc})|([A-Z]{3}))[ ]?(?=-?\.?\d)/uy;
const NUMERAL = new RegExp(
  [
    String.raw`[1-9]\d{0,2}(?:(?:,\d{2}){0,4}(?:,\d{3}){1,6}|(?:'\d{3}){1,6})(?:\.\d{1,20})?(?!\d)`,
    String.raw`[1-9]\d{0,2}(?:(?:[. ]\d{3}){1,6},\d{1,2}|(?:\.\d{3}){2,6})(?!\d)`,
    // A space groups digits, and a comma ends the whole part, only where a currency shows that it is one number.
    String.raw`(?:[1-9]\d{0,2}(?: \d{3}){1,6}(?:\.\d{1,2})?|\d{1,20},\d{1,2})(?= ?(?:[€£₽%]|\p{Sc}(?!\d)|[A-Z]{3}\b))`,
    String.raw`(?<=€ ?)\d{1,20},\d{2}(?!\d)`,
    String.raw`(?:\d{1,40}(?:\.\d{1,20})?|\.\d{1,20})(?:e[+-]\d{1,2})?`,
  ].join('|'),
  'uy',
);
const SUFFIX = /[ -]?([%万億亿円元원]|[美欧]元|\p{Sc}(?! ?\d)|[\p{Lu}\p{Ll}]{1,12}(?![\p{Lu}\p{Ll}\d_]))/uy;

const SCALES = new Map([
  ...Object.entries({ k: 1e3, thousand: 1e3, lakh: 1e5, million: 1e6, crore: 1e7 }),
  ...Object.entries({ bn: 1e9, billion: 1e9, trillion: 1e12 }),
  ...Object.entries({ 万: 1e4, 億: 1e8, 亿: 1e8 }),
]);
/** After a currency sign these are scales, and elsewhere metres and bytes. */
const MONEY_SCALES = new Map(Object.entries({ m: 1e6, b: 1e9 }));

/** Rounds away the noise of binary fractions, so that 1.1 × 1000 and 1100 are one value. */
export const roundFloat = (value: number): number =>
  Number.isInteger(value) ? value : Number(value.toPrecision(14));

export function readNumber(text: string, start: number): Quantity | undefined {
  const sign = matchAt(CURRENCY, text, start);
  let unit = sign ? UNITS.get((sign[1] ?? sign[2] ?? '').toLowerCase()) : undefined;
  if (sign?.[1]) unit ??= MONEY;
  if (sign && unit?.dimension !== 'money') return undefined;

  let end = start + (sign?.[0].length ?? 0);
  if (sign && text[end] === '-') end++;
  const numeral = matchAt(NUMERAL, text, end)?.[0];
  if (!numeral) return undefined;
  end += numeral.length;

  let suffix = matchAt(SUFFIX, text, end);
  const name = suffix?.[1]?.toLowerCase() ?? '';
  const scale = SCALES.get(name) ?? (sign ? MONEY_SCALES.get(name) : undefined) ?? 1;
  if (suffix && scale > 1) {
    end += suffix[0].length;
    suffix = matchAt(SUFFIX, text, end);
  }
  const named = UNITS.get(suffix?.[1]?.toLowerCase() ?? '');
  if (suffix && named && (!unit || named.currency)) {
    end += suffix[0].length;
    unit = named;
  }

  const { whole, fraction } = splitNumeral(numeral);
  const readings: Quantity['readings'] = [roundFloat(Number(`${whole}.${fraction}`) * scale)];
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(numeral)) readings.push(Number(whole + fraction) * scale);
  const step = scale / 10 ** fraction.length;
  return { kind: 'number', text: text.slice(start, end), key: String(readings[0]), readings, step, unit };
}

function splitNumeral(numeral: string): { whole: string; fraction: string } {
  const [, whole = numeral, fraction = ''] =
    /^(.*),(\d{1,2})$/.exec(numeral) ?? /^([^.]*)\.([^.]*)$/.exec(numeral) ?? [];
  if (numeral.includes('e'))
    return splitNumeral(Number(numeral).toLocaleString('en', { maximumFractionDigits: 20 }));
  return { whole: whole.replace(/\D/g, '') || '0', fraction };
}

const ONES = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NUMBER_WORDS = new Map<string, number>([
  ...ONES.map((word, index) => [word, index] as const),
  ...TENS.map((word, index) => [word, 20 + 10 * index] as const),
  ...Object.entries({ both: 2, twice: 2, double: 2, half: 2, triple: 3, dozen: 12 }),
]);

/** Finds numbers that are spelt out in English. They can support a value, but are too vague to be faulted. */
export function spelledNumbers(tokens: Token[]): number[] {
  const numbers: number[] = [];
  let [total, group] = [0, 0];
  for (const { key } of [...tokens, { key: '' }]) {
    const small = NUMBER_WORDS.get(key);
    const scale = key.length > 2 ? SCALES.get(key) : undefined;
    if (small !== undefined) {
      numbers.push(small);
      group += small;
    } else if (key === 'hundred') group = (group || 1) * 100;
    else if (scale) [total, group] = [total + (group || 1) * scale, 0];
    else if (key !== '-' && key !== 'and') {
      if (total + group > 0) numbers.push(total + group);
      [total, group] = [0, 0];
    }
  }
  return numbers;
}
