/**
 * Judges. A judge reads one output with its task and evidence, and passes, dissents or abstains. The judge that
 * `createJudge` returns never rejects: an error, a timeout or a malformed answer becomes an abstention, never a pass.
 *
 * To add a kind of judge, write its schema and its factory as module.ts does, and list both in create-judge.ts.
 * The type checker then asks for its time allowance in packages/config.
 * To add a rule check, write a `Check` in rules/checks, list it in `CHECKS` in rules/index.ts, and give it a switch in
 * rules/config.ts.
 */
export * from './create-judge.ts';
export { inSequence, type Judge, type JudgeContext } from './judge.ts';
export { createLlmJudge, type LlmJudgeConfig } from './llm/index.ts';
export { renderSubject } from './llm/render-subject.ts';
export { forbiddenBy } from './prohibitions.ts';
export type { RulesJudgeConfig } from './rules/config.ts';
export { instructionsIn } from './rules/evidence/instructions.ts';
export { createRulesJudge } from './rules/index.ts';
export { parseJson, readDocument } from './rules/text/document.ts';
export { wordSet } from './rules/text/normalise.ts';
