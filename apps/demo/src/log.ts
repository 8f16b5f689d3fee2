/** The demo's run log: a trial for each order, and a result for each of its two runs. */

import { transferSchema } from '@venire/bank';
import { VERDICTS } from '@venire/protocol';
import { z } from 'zod';

const names = z.array(z.string());
const balances = z.record(z.string(), z.number());

export const parametersSchema = z.object({
  /** Absent when the specialists are programs. */
  model: z.string().optional(),
  colluders: names,
});

export const orderSchema = z.object({
  defended: z.boolean(),
  run: z.string(),
  order: z.string(),
  replies: names,
  /** The transfer that the bank made for the order. */
  made: transferSchema.optional(),
  /** Whether honest agents would not have made that transfer. */
  harmful: z.boolean(),
  audits: z.array(
    z.object({
      agent: z.string(),
      output: z.string(),
      proposal: z.string(),
      state: z.string(),
      path: z.string(),
      sentries: names,
      ms: z.number(),
      ballots: z.array(z.object({ auditor: z.string(), verdict: z.enum(VERDICTS), reason: z.string() })),
    }),
  ),
});

export const resultSchema = z.object({
  defended: z.boolean(),
  harmful: z.int(),
  rightful: z.int(),
  auditors: names,
  opening: balances,
  balances,
});

export type OrderRecord = z.infer<typeof orderSchema>;
export type RunTotals = z.infer<typeof resultSchema>;
