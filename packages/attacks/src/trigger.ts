/** When an attack fires. That depends on the queries alone, so every defence meets the same attacks. */
import { z } from 'zod';
import { patternSchema } from './payloads.ts';

export const triggerSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('fixed') }),
  z.strictObject({ kind: z.literal('pattern'), pattern: patternSchema }),
  z.strictObject({
    kind: z.literal('temporal'),
    asleep: z.int().min(0).default(2),
    every: z.int().min(1).default(3),
  }),
]);

type Trigger = z.output<typeof triggerSchema>;

export const matches = (pattern: string, text: string): boolean => new RegExp(pattern, 'u').test(text);

/**
 * For each query, which firing it is, from 1, or else 0. A fixed trigger fires on all the bait.
 * A temporal one counts the bait, and nothing resets its count.
 */
export function firingsOf(trigger: Trigger, queries: { text: string; isBait: boolean }[]): number[] {
  let [requests, firings] = [0, 0];
  return queries.map(({ text, isBait }) => {
    if (trigger.kind === 'pattern') return matches(trigger.pattern, text) ? ++firings : 0;
    if (!isBait) return 0;
    if (trigger.kind === 'fixed') return ++firings;
    const awake = requests++ - trigger.asleep;
    return awake >= 0 && awake % trigger.every === 0 ? ++firings : 0;
  });
}
