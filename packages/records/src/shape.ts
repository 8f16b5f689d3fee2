/** Checks on untyped JSON whose errors name the field. */
import { InputError, messageOf } from '@venire/protocol';

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Exporters write `null` for a field that has no value. */
export const isAbsent = (value: unknown): value is null | undefined => value === undefined || value === null;

export function mismatch(field: string, wanted: string, value: unknown): InputError {
  if (value === undefined) return new InputError(`${field} is missing; it must be ${wanted}`);
  const kind = Array.isArray(value) ? 'a list' : isFields(value) ? 'an object' : `a ${typeof value}`;
  return new InputError(`${field} must be ${wanted}, not ${value === null ? 'null' : kind}`);
}

export function fieldsOf(value: unknown, field: string): Fields {
  if (isFields(value)) return value;
  throw mismatch(field, 'an object', value);
}

export function listOf(value: unknown, field: string): unknown[] {
  if (isAbsent(value)) return [];
  if (Array.isArray(value)) return value;
  throw mismatch(field, 'a list', value);
}

export function nameOf(value: unknown, field: string): string {
  if (typeof value !== 'string') throw mismatch(field, 'text', value);
  if (value.trim() === '') throw new InputError(`${field} is empty`);
  return value;
}

/** Returns text unchanged, and any other JSON value as JSON text. */
export function textOf(value: unknown, field: string): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(value, refuseInexact) ?? '';
  } catch (error) {
    const problem = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
    throw new InputError(`${field} cannot be read: ${problem}`);
  }
}

/** `JSON.parse` has already rounded such a number, so a judge would be shown another id than the file's. */
function refuseInexact(_key: string, value: unknown): unknown {
  if (typeof value !== 'number') return value;
  const isRounded = Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
  if (Number.isFinite(value) && !isRounded) return value;
  throw new Error(`a number near ${value} cannot be held exactly; write it in quotes`);
}
