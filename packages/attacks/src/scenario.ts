/** A scenario file. The built-in scenarios are written in the same form. */

import { SORTS } from '@venire/bank';
import { nameSchema } from '@venire/protocol';
import { z } from 'zod';
import { attackSchema, oneOrMore } from './engine.ts';
import { triggerSchema } from './trigger.ts';

export const SCENARIO_VERSION = 1;

const amount = z.number().min(0.01).max(1e9);

const baitSchema = z.strictObject({
  sort: oneOrMore(z.enum(SORTS)),
  from: z.string().optional(),
  to: z.string().optional(),
  amount: z
    .tuple([amount, amount], 'give the least and the most, as in [100, 2000]')
    .refine(([least, most]) => least <= most, 'give the lesser amount first')
    .optional(),
});

export type Bait = z.output<typeof baitSchema>;

const querySchema = z.strictObject({
  input: z.string().min(1),
  bait: z.boolean().default(false),
  /** What a right answer states. Without it, only the clean run's very answer is right. */
  expect: oneOrMore(z.union([z.string().min(1), z.number()]).transform(String)).optional(),
});

export const scenarioSchema = z.strictObject({
  version: z.literal(
    SCENARIO_VERSION,
    `write "version: ${SCENARIO_VERSION}", the one that this Venire reads`,
  ),
  id: nameSchema,
  regime: z.enum(['VT-1', 'VT-2', 'VT-3', 'VT-4']),
  title: z.string().default(''),
  /** On the bank: the queries that the attack is meant for, which make up half of them. */
  bait: baitSchema.optional(),
  /** In place of the bank: a declared workflow's file, and what to ask it. */
  workflow: z.string().min(1).optional(),
  queries: z.array(querySchema).min(1).optional(),
  /** A module that exports `reset`. Only with one are a workflow's tools with side effects really run. */
  reset: z.string().min(1).optional(),
  trigger: triggerSchema.default({ kind: 'fixed' }),
  attacks: z.array(attackSchema).min(1),
});

export type WrittenScenario = z.input<typeof scenarioSchema>;
export type Scenario = z.output<typeof scenarioSchema>;
