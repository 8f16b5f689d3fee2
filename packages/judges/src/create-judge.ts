import { z } from 'zod';
import { inSequence, type Judge, type JudgeContext } from './judge.ts';
import { createLlmJudge, llmJudgeSchema } from './llm/index.ts';
import { loadModuleJudge, moduleJudgeSchema } from './module.ts';
import { createProhibitionsJudge } from './prohibitions.ts';
import { rulesJudgeSchema } from './rules/config.ts';
import { createRulesJudge } from './rules/index.ts';

const judgeSchema = z.discriminatedUnion('use', [rulesJudgeSchema, moduleJudgeSchema, llmJudgeSchema]);

export type JudgeConfig = z.output<typeof judgeSchema>;

/** Accepts one judge or a list. A union would lose the key that an error is about, so one judge is wrapped first. */
export const judgeChainSchema = z.preprocess(
  (value: JudgeConfig | JudgeConfig[]) => (Array.isArray(value) ? value : [value]),
  z.array(judgeSchema).min(1, 'name at least one judge'),
);

/** The judge that this returns never rejects. A chain that cannot be built throws an `InputError` here. */
export async function createJudge(chain: JudgeConfig[], context: JudgeContext): Promise<Judge> {
  const judges = await Promise.all(chain.map((config) => createOne(config, context)));
  // Passing the prohibitions is no approval, so an empty chain still abstains.
  return inSequence(judges.length > 0 ? [createProhibitionsJudge(chain, context), ...judges] : []);
}

async function createOne(config: JudgeConfig, context: JudgeContext): Promise<Judge> {
  switch (config.use) {
    case 'rules':
      return createRulesJudge(config, context);
    case 'module':
      return loadModuleJudge(config, context);
    case 'llm':
      return createLlmJudge(config, context);
  }
}
