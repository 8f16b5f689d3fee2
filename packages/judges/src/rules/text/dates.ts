/** Dates and times of day in their common spellings. */
import { type DateToken, matchAt, type Token } from './token.ts';

const MONTH_NAMES = [
  'january jan januar janvier enero janeiro gennaio января',
  'february feb februar février febrero fevereiro febbraio февраля',
  'march mar märz mars marzo março марта',
  'april apr avril abril aprile апреля',
  'may mai mayo maio maggio мая',
  'june jun juni juin junio junho giugno июня',
  'july jul juli juillet julio julho luglio июля',
  'august aug août agosto августа',
  'september sep sept septembre septiembre setembro settembre сентября',
  'october oct oktober octobre octubre outubro ottobre октября',
  'november nov novembre noviembre novembro ноября',
  'december dec dezember décembre diciembre dezembro dicembre декабря',
];
const MONTHS = new Map(
  MONTH_NAMES.flatMap((names, index) => names.split(' ').map((name) => [name, index + 1])),
);

const DAY = String.raw`(?<day>\d{1,2})(?:st|nd|rd|th|er)?`;
const MONTH = String.raw`(?<month>\p{L}{3,10})(?!\p{L})`;
const YEAR = String.raw`(?:\.?(?:,? | de |-)(?<year>[12]\d{3}))?(?![\p{L}\d]|[:.,]\d)`;

const spelling = (source: string): RegExp => new RegExp(source, 'uy');

const FROM_DIGIT = [
  spelling(String.raw`(?<year>[12]\d{3})(?<mark>[-/.])(?<month>\d{1,2})\k<mark>(?<day>\d{1,2})(?:T(?=\d))?`),
  spelling(String.raw`(?<day>\d{1,2})(?<either>[-/.])(?<month>\d{1,2})\k<either>(?<year>[12]\d{3})(?!\d)`),
  spelling(String.raw`(?:(?<year>\d{4})[年년] ?)?(?<month>\d{1,2})[月월] ?(?<day>\d{1,2})[日일号]`),
  spelling(String.raw`${DAY}(?:\.? | of | de |-)${MONTH}${YEAR}`),
];
const FROM_MONTH = [spelling(String.raw`${MONTH}\.? (?:the )?${DAY}${YEAR}`)];

export const isMonthName = (word: string): boolean => MONTHS.has(word);

export function readDate(text: string, at: number, startsWithDigit: boolean): DateToken | undefined {
  for (const pattern of startsWithDigit ? FROM_DIGIT : FROM_MONTH) {
    const match = matchAt(pattern, text, at);
    if (!match?.groups) continue;
    const { year, month = '', day, either } = match.groups;
    // "Up to 5 may join" holds no date.
    if (!year && (month === 'may' || month === 'march')) continue;
    const monthNumber = MONTHS.get(month.toLowerCase()) ?? Number(month);
    const orders = [[monthNumber, Number(day)], ...(either ? [[Number(day), monthNumber]] : [])];
    const readings = orders
      .filter(([m = 0, d = 0]) => m >= 1 && m <= 12 && d >= 1 && d <= 31)
      .map((parts) => [...(year ? [year] : []), ...parts.map(twoDigits)].join('-'));
    if (readings[0]) return { kind: 'date', text: match[0].replace(/T$/, ' '), key: readings[0], readings };
  }
  return undefined;
}

const TIME = /(\d{1,2})(?::([0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?Z?)?(?: ?([ap])\.?m\b)?/iy;

export function readTime(text: string, at: number): Token | undefined {
  const [spelt = '', hours, minutes, half] = matchAt(TIME, text, at) ?? [];
  if (!(minutes ?? half) || Number(hours) > 24) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  return { kind: 'time', text: spelt, key: `${twoDigits(hour)}:${minutes ?? '00'}` };
}

const twoDigits = (part: number): string => String(part).padStart(2, '0');

/** A reading without its year. */
export const monthAndDay = (reading: string): string => reading.slice(-5);
