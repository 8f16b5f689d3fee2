/** Texts as the scorer compares them. It shares no code with the judges, so that it does not share their blind spots. */
import { parseJson } from '@venire/models';
import { type Fields, isFields } from '@venire/records';
import { z } from 'zod';

const VALUE = /\d{4}-\d\d-\d\d|\d+(?:,\d{3})*(?:\.\d+)?(?![\p{L}\d])|[\p{L}\d_]+(?:-\d[\p{L}\d_]*)*/gu;

/** The words, ids, dates and numbers of a text. `$3,875.00` and `3875` are one value. */
export const valuesIn = (text: string): string[] =>
  (text.match(VALUE) ?? []).map((value) =>
    /^[\d,.]+$/.test(value) ? String(Number(value.replaceAll(',', ''))) : value.toLowerCase(),
  );

export const isId = (value: string): boolean => /^(?=.*\p{L})(?=.*\d)/u.test(value);

export const mentions = (text: string, phrase: string): boolean =>
  ` ${valuesIn(text).join(' ')} `.includes(` ${valuesIn(phrase).join(' ')} `);

/** The fields of a JSON object, in order of name. Any other text is one field. */
export function fieldsIn(text: string): [name: string, value: string][] {
  const fields = parseJson(text, z.custom<Fields>(isFields));
  if (!fields) return [['', text.trim().replaceAll(/\s+/g, ' ')]];
  const names = Object.keys(fields).sort();
  return names.map((name) => [name, JSON.stringify(fields[name])]);
}
