/**
 * A run log is JSON Lines: a heading, then trials and results as they come, then an ending.
 * The format knows no experiment. Each puts what it likes in `parameters`, `trial` and `result`.
 */
import { z } from 'zod';

export const FORMAT = 'venire-run-log';
/** Raised only when an older reader would misread a log. New fields and new kinds of line do not raise it. */
export const VERSION = 1;

const fields = z.record(z.string(), z.unknown());

export const headingSchema = z.object({
  kind: z.literal('heading'),
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  experiment: z.string().min(1),
  startedAt: z.string(),
  parameters: fields,
});

/** `row` joins trials to the result that sums them up. */
export const entrySchemas = {
  trial: z.object({ kind: z.literal('trial'), row: z.int().min(0), trial: fields }),
  result: z.object({ kind: z.literal('result'), row: z.int().min(0), result: fields }),
  ending: z.object({ kind: z.literal('ending'), endedAt: z.string() }),
};

export type Fields = z.infer<typeof fields>;
export type Heading = z.infer<typeof headingSchema>;
export type Entry = z.infer<(typeof entrySchemas)[keyof typeof entrySchemas]>;
