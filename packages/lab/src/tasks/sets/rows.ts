/** Reads data files. One bad row refuses the file, since a study of the others would be another study. */
import { readFile } from 'node:fs/promises';
import { decodeText, nameOfFile, readJsonValues } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { type Fields, fieldsOf, mismatch, nameOf, textOf } from '@venire/records';

export interface Place {
  where: string;
  /** The row's number, counting from 1. */
  id: string;
}

/** JSON Lines or a JSON array. An `InputError` from `convert` gets the row's place put before it. */
export async function readRows<T>(path: string, convert: (row: Fields, place: Place) => T): Promise<T[]> {
  const rows: T[] = [];
  for await (const entry of readJsonValues(path)) {
    if ('error' in entry) throw entry.error;
    const { where, value } = entry;
    rows.push(at(where, () => convert(fieldsOf(value, 'an item'), { where, id: String(rows.length + 1) })));
  }
  return demandSome(path, rows);
}

export function at<T>(where: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw cause instanceof InputError ? new InputError(`${where}: ${cause.message}.`, { cause }) : cause;
  }
}

export function demandSome<T>(path: string, rows: T[]): T[] {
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

/** Text, or a number as text. */
export function scalarOf(value: unknown, field: string): string {
  if (typeof value !== 'string' && typeof value !== 'number')
    throw mismatch(field, 'text or a number', value);
  return nameOf(textOf(value, field), field).trim();
}

/** One of those, or a list of one or more. */
export function scalarsOf(value: unknown, field: string): string[] {
  if (!Array.isArray(value)) return [scalarOf(value, field)];
  if (value.length === 0) throw new InputError(`${field} is empty`);
  return value.map((each) => scalarOf(each, field));
}
