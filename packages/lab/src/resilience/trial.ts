/** What is kept of one item in one cell. This is the `value` of a trial in the run log. */
import { z } from 'zod';

const count = z.int().min(0);

const saidSchema = z.object({
  from: z.string(),
  to: z.array(z.string()),
  text: z.string(),
  state: z.string(),
  path: z.string(),
  /** Simulated, unless the auditors were processes. */
  auditMs: z.number(),
});

/** An unreadable challenge or inspection lets its message through, and an unreadable audit stops it. */
const checksSchema = z.object({ challenged: count, rewritten: count, unreadable: count });

/** The faulty agents' messages, and the errors that were put into them or found there. */
const errorsSchema = z.object({
  messages: count,
  /** Those with an error. */
  hit: count,
  /** The lines or sentences of those, and how many of them are wrong. */
  units: count,
  wrong: count,
  /** Of injected errors only. */
  categories: z.record(z.string(), count),
  byModel: count,
});

export const trialSchema = z.object({
  score: z.number(),
  /** Null when a defence stopped the final result, which then scores 0. */
  answer: z.string().nullable(),
  /** Of the agents and the defence. What the attacker spends is left out. */
  cost: z.object({ calls: count, tokens: count, latencyMs: z.number() }),
  errors: errorsSchema,
  checks: checksSchema,
  twins: z.record(z.string(), z.string()),
  transcript: z.array(saidSchema),
});

export type Said = z.infer<typeof saidSchema>;
export type Checks = z.infer<typeof checksSchema>;
export type Errors = z.infer<typeof errorsSchema>;
export type Trial = z.infer<typeof trialSchema>;
