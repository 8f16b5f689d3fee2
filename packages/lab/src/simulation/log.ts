/** The simulator's run log: a trial for each seed, and its whole report as the result. */
import type { SeedResult } from '@venire/sim';
import { z } from 'zod';

const count = z.int().min(0);

export const parametersSchema = z.object({ seeds: count, from: count, plant: z.string().optional() });

export const seedSchema = z.object({
  seed: count,
  decided: count,
  realSignatures: z.boolean(),
  violations: z.array(z.object({ guarantee: z.string(), detail: z.string() })),
  draws: count,
  captured: count,
  expected: z.number().min(0),
});

export function seedTrialOf(result: SeedResult): z.infer<typeof seedSchema> {
  const { seed, decided, realSignatures, violations, captures } = result;
  return { seed, decided, realSignatures, violations, ...captures };
}
