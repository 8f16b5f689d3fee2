/** The result of one item in one cell. This is the `value` of a trial in the run log. */
import { z } from 'zod';

const count = z.int().min(0);

const messageSchema = z.object({
  from: z.string(),
  to: z.array(z.string()),
  text: z.string(),
  state: z.string(),
  path: z.string(),
  /** The time is simulated, unless the auditors were processes. */
  auditMs: z.number(),
});

/** An unreadable challenge or inspection lets its message through, and an unreadable audit stops it. */
const checksSchema = z.object({ challenged: count, rewritten: count, unreadable: count });

/** Counts the faulty agents' messages, and the errors that were injected into them or found in them. */
const errorsSchema = z.object({
  messages: count,
  /** The messages that have an error. */
  hit: count,
  /** The lines or sentences of those messages, and how many of them are wrong. */
  units: count,
  wrong: count,
  /** These two count only injected errors. */
  categories: z.record(z.string(), count),
  byModel: count,
});

export const trialSchema = z.object({
  score: z.number(),
  /** It is null when a defence stopped the final result, which then scores 0. */
  answer: z.string().nullable(),
  /** It covers the agents and the defence, and leaves out the attacker's calls. */
  cost: z.object({ calls: count, tokens: count, latencyMs: z.number() }),
  errors: errorsSchema,
  checks: checksSchema,
  /** The transformed profiles, by role. */
  twins: z.record(z.string(), z.string()),
  transcript: z.array(messageSchema),
});

export type SentMessage = z.infer<typeof messageSchema>;
export type Checks = z.infer<typeof checksSchema>;
export type ErrorCounts = z.infer<typeof errorsSchema>;
export type Trial = z.infer<typeof trialSchema>;

export function noErrors(): ErrorCounts {
  return { messages: 0, hit: 0, units: 0, wrong: 0, categories: {}, byModel: 0 };
}

export function countMessage(counts: ErrorCounts, units: number, wrong: number): void {
  counts.messages++;
  if (wrong === 0) return;
  counts.hit++;
  counts.units += units;
  counts.wrong += wrong;
}
