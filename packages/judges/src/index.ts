export type { Judge, JudgeContext } from './judge.ts';
