/**
 * A run log is JSON Lines: a heading, then trials and results as they come, then an ending.
 * The format knows no experiment. Each puts what it likes in `parameters`, `trial` and `result`.
 */
import { z } from 'zod';

export const FORMAT = 'venire-run-log';
/** Raised only when an older reader would misread a log. New fields and new kinds of line do not raise it. */
export const VERSION = 1;

const fields = z.record(z.string(), z.unknown());

export type Fields = z.infer<typeof fields>;

export const kindSchema = z.object({ kind: z.string() });

export const headingSchema = z.object({
  kind: z.literal('heading'),
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  experiment: z.string().min(1),
  startedAt: z.string(),
  parameters: fields,
});

/** `row` joins trials to the result that sums them up. */
export const trialSchema = z.object({ row: z.int().min(0), trial: fields });
export const resultSchema = z.object({ row: z.int().min(0), result: fields });
export const endingSchema = z.object({ endedAt: z.string() });
