export { createJudge, type JudgeConfig, judgeChainSchema, judgeSchema } from './config.ts';
export type { Judge, JudgeContext } from './judge.ts';
export type { CustomJudge } from './module.ts';
export * from './records/index.ts';
