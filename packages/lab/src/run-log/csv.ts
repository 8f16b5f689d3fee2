/** RFC 4180. A nested value gets a column for each of its leaves, named by its path: `interval.0`. */

type Cell = string | number | boolean;

/** A spreadsheet runs a cell that starts with one of these, even after blanks, in quotes, or at full width. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

export function toCsv(rows: object[]): string {
  const flat = rows.map((row) => new Map(leavesOf(row, [])));
  const columns = [...new Set(flat.flatMap((row) => [...row.keys()]))];
  if (columns.length === 0) return '';
  const lines = [columns, ...flat.map((row) => columns.map((column) => row.get(column) ?? ''))];
  return lines.map((cells) => `${cells.map(written).join(',')}\r\n`).join('');
}

function leavesOf(value: unknown, path: string[]): [column: string, Cell][] {
  if (value === undefined) return [];
  if (value === null || typeof value !== 'object') return [[path.join('.'), (value ?? '') as Cell]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

/** Only text is defused, so that a negative number stays a number. */
function written(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell);
  const text = FORMULA.test(cell) ? `'${cell}` : cell;
  // Some locales split at semicolons or tabs, which would start a new cell.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
