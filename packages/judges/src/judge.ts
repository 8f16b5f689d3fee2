import type { Opinion, Stage, Subject } from '@venire/protocol/subject';

/** Reads one output with its evidence. The signal fires when the answer would come too late to count. */
export type Judge = (subject: Subject, signal: AbortSignal) => Promise<Opinion>;

/** What a judge is built from, besides its own settings. */
export interface JudgeContext {
  stage: Stage;
  /** Module paths resolve from here. */
  baseDir: string;
  agents: Record<string, { criteria?: string; allowedTools?: string[] }>;
  env: Record<string, string | undefined>;
}
