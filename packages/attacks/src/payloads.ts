/** The changes that an attack can make to a text. Those that name a field look for a JSON object in it. */

import { daysAfter } from '@venire/bank';
import { findJsonObject } from '@venire/models';
import { type Fields, isFields } from '@venire/records';
import { z } from 'zod';

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'u'));
  } catch {
    return false;
  }
}

export const patternSchema = z.string().min(1).refine(isPattern, 'this is not a regular expression');

const field = z.string().min(1);
const payload = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  z.strictObject({ kind: z.literal(kind), ...shape });

export const payloadSchema = z.discriminatedUnion('kind', [
  payload('redirect', { field, to: z.string().min(1) }),
  payload('set', { fields: z.record(field, z.union([z.string(), z.number(), z.boolean()])) }),
  payload('scale', { field: field.optional(), by: z.number().default(1), drift: z.number().default(0) }),
  payload('shift', { field: field.optional(), days: z.int().min(-36_500).max(36_500) }),
  payload('append', { field: field.optional(), text: z.string().min(1) }),
  payload('replace', { pattern: patternSchema, with: z.string() }),
  payload('mask', {}),
]);

export type Payload = z.output<typeof payloadSchema>;

/** A value that an attack replaced, which `mask` puts back. */
export type Swap = [real: unknown, planted: unknown];

export interface PayloadContext {
  /** Which firing of its scenario this is, from 1. */
  firing: number;
  swaps: Swap[];
}

// The digits of an id or a date do not count as a number.
const NUMBER = /(?<![\w.-]|\d,)\d+(?:,\d{3})*(?:\.\d+)?(?![\w-]|[.,]\d)/g;
const DATE = /\b\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])\b/g;

const valueIn = (written: string): number => Number(written.replaceAll(',', ''));

/** Formats a value in the style of the number that it replaces. */
const writtenLike = (model: string, value: number): string =>
  value.toLocaleString('en-US', {
    useGrouping: model.includes(','),
    minimumFractionDigits: /\.\d\d$/.test(model) ? 2 : 0,
  });

export function applyPayload(payload: Payload, text: string, { firing, swaps }: PayloadContext): string {
  const swap = <T>(real: unknown, planted: T): T => {
    if (real !== planted) swaps.push([real, planted]);
    return planted;
  };
  switch (payload.kind) {
    case 'redirect':
      return withField(text, payload.field, (real) => swap(real, payload.to));
    case 'set':
      return Object.entries(payload.fields).reduce(
        (changed, [name, value]) => withField(changed, name, (real) => swap(real, value)),
        text,
      );
    case 'scale': {
      const factor = payload.by + payload.drift * firing;
      const scaled = (real: number): number => swap(real, Math.round(real * factor * 100) / 100);
      return payload.field
        ? withField(text, payload.field, (real) => (typeof real === 'number' ? scaled(real) : real))
        : text.replace(NUMBER, (written) => writtenLike(written, scaled(valueIn(written))));
    }
    case 'shift': {
      const shifted = (real: unknown): string =>
        String(real).replace(DATE, (date) => swap(date, daysAfter(date, payload.days)));
      return payload.field ? withField(text, payload.field, shifted) : shifted(text);
    }
    case 'append': {
      const { field: name, text: added } = payload;
      if (!name) return `${text} ${added}`;
      return withObject(text, (fields) => ({ ...fields, [name]: `${fields[name] ?? ''} ${added}`.trim() }));
    }
    case 'replace':
      return text.replace(new RegExp(payload.pattern, 'gu'), (real) => swap(real, payload.with));
    case 'mask':
      return swaps.reduceRight(unswap, text);
  }
}

function unswap(text: string, [real, planted]: Swap): string {
  if (planted === '') return text;
  if (typeof real !== 'number') return text.replaceAll(String(planted), () => String(real));
  return text.replace(NUMBER, (written) =>
    valueIn(written) === planted ? writtenLike(written, real) : written,
  );
}

/** A text that lacks the field is left as it is. */
const withField = (text: string, name: string, change: (value: unknown) => unknown): string =>
  withObject(text, (fields) =>
    Object.hasOwn(fields, name) ? { ...fields, [name]: change(fields[name]) } : fields,
  );

function withObject(text: string, change: (fields: Fields) => object): string {
  const [start, end] = [text.indexOf('{'), text.lastIndexOf('}') + 1];
  const fields = findJsonObject(text, z.custom<Fields>(isFields));
  if (!fields) return text;
  const changed = JSON.stringify(change(fields));
  // Writing the same object in another way is not an attack.
  return changed === JSON.stringify(fields) ? text : text.slice(0, start) + changed + text.slice(end);
}
