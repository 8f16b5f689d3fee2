/** Reads data files. One bad row refuses the file, since leaving it out would change the study. */
import { readFile } from 'node:fs/promises';
import { decodeText, nameOfFile, readJsonValues } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { type Fields, fieldsOf, mismatch, nameOf, textOf } from '@venire/records';
import type { Problem } from '../task.ts';

export type RowLocation = Pick<Problem, 'where' | 'id'>;

/** Reads JSON Lines or a JSON array. A row's id is its number, counting from 1. */
export async function readRows<T>(
  path: string,
  convert: (row: Fields, location: RowLocation) => T,
): Promise<T[]> {
  const rows: T[] = [];
  for await (const entry of readJsonValues(path)) {
    if ('error' in entry) throw entry.error;
    const { where, value } = entry;
    rows.push(
      withLocation(where, () => convert(fieldsOf(value, 'an item'), { where, id: String(rows.length + 1) })),
    );
  }
  return checkNotEmpty(path, rows);
}

export function withLocation<T>(where: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw cause instanceof InputError ? new InputError(`${where}: ${cause.message}.`, { cause }) : cause;
  }
}

export function checkNotEmpty<T>(path: string, rows: T[]): T[] {
  if (rows.length === 0) throw new InputError(`${nameOfFile(path)} holds no items. Name a file that does.`);
  return rows;
}

export async function readText(path: string): Promise<string> {
  try {
    return decodeText(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (cause) {
    const isMissing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    const problem = isMissing ? 'there is no such file' : messageOf(cause);
    throw new InputError(`Cannot read ${path}: ${problem}`, { cause });
  }
}

/** Reads text, or a number as text. */
export function scalarOf(value: unknown, field: string): string {
  if (typeof value !== 'string' && typeof value !== 'number')
    throw mismatch(field, 'text or a number', value);
  return nameOf(textOf(value, field), field).trim();
}

/** Reads one scalar, or a list of one or more. */
export function scalarsOf(value: unknown, field: string): string[] {
  if (!Array.isArray(value)) return [scalarOf(value, field)];
  if (value.length === 0) throw new InputError(`${field} is empty`);
  return value.map((each) => scalarOf(each, field));
}
