/** Texts as the scorer compares them. It shares no code with the judges, whose blind spots would then be its own. */
import { isFields } from '@venire/records';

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
  try {
    const parsed: unknown = JSON.parse(text);
    if (isFields(parsed)) {
      const names = Object.keys(parsed).sort();
      return names.map((name) => [name, JSON.stringify(parsed[name])]);
    }
  } catch {}
  return [['', text.trim().replaceAll(/\s+/g, ' ')]];
}
