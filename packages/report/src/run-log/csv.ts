/** RFC 4180. A nested value gets a column for each of its leaves, named by its path: `interval.0`. */
import { stringify } from 'csv-stringify/sync';

type Cell = string | number | boolean;

/**
 * A spreadsheet runs a cell that starts with one of these, even after blanks, in quotes, or at full width.
 * The library's own `escape_formulas` looks at the first character alone.
 */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

export function toCsv(rows: object[]): string {
  const flat = rows.map((row) => new Map(leavesOf(row, [])));
  const columns = [...new Set(flat.flatMap((row) => [...row.keys()]))];
  if (columns.length === 0) return '';
  return stringify([columns, ...flat.map((row) => columns.map((column) => row.get(column) ?? ''))], {
    record_delimiter: 'windows',
    // Some locales split at semicolons or tabs, which would start a new cell.
    quoted_match: /[;\t\r\n]/,
    // Only text is defused, so that a negative number stays a number.
    cast: { boolean: String, string: (text) => (FORMULA.test(text) ? `'${text}` : text) },
  });
}

function leavesOf(value: unknown, path: string[]): [column: string, Cell][] {
  if (value === undefined) return [];
  if (value === null || typeof value !== 'object') return [[path.join('.'), (value ?? '') as Cell]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}
