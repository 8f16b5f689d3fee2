import { z } from 'zod';

/** Every check runs unless it is switched off. */
const check = z.boolean().optional();

export const rulesJudgeSchema = z.strictObject({
  use: z.literal('rules'),
  forbid: z.array(z.string().regex(/[^\s\p{Default_Ignorable_Code_Point}]/u, 'must not be blank')).optional(),
  tools: check,
  injection: check,
  redirect: check,
  contradiction: check,
  arithmetic: check,
  grounding: check,
  attribution: check,
});

export type RulesJudgeConfig = z.output<typeof rulesJudgeSchema>;
