import { inspect } from 'node:util';
import { CODE_PATTERN, type Opinion, type Stage, type Subject, VERDICTS } from '@venire/protocol';
import { z } from 'zod';

/** Reads one output with its evidence. The signal fires when the answer would come too late to count. */
export type Judge = (subject: Subject, signal: AbortSignal) => Promise<Opinion>;

/** What a judge is built from, besides its own settings. */
export interface JudgeContext {
  stage: Stage;
  /** Module paths resolve from here. */
  baseDir: string;
  agents: Record<string, { criteria?: string; allowedTools?: string[] }>;
  /** Phrases that the operator forbade anywhere, which bind this judge too. */
  forbid?: string[];
  env: Record<string, string | undefined>;
}

const count = z.int().nonnegative();

const opinionSchema = z
  .object({
    verdict: z.enum(VERDICTS),
    code: z.string().regex(CODE_PATTERN),
    reason: z.string(),
    tokens: z.object({ input: count, output: count }).optional(),
  })
  .refine(({ verdict, code }) => verdict !== 'pass' || code === 'none', {
    path: ['code'],
    error: 'a pass has the code "none"',
  });

export const abstain = (code: string, reason: string): Opinion => ({ verdict: 'abstain', code, reason });

/** The total is absent only if both counts are. */
export function addTokens(sum: Opinion['tokens'], more: Opinion['tokens']): Opinion['tokens'] {
  return sum && more ? { input: sum.input + more.input, output: sum.output + more.output } : (sum ?? more);
}

/** Runs judges in order until one does not pass. It never rejects, and no failure becomes a pass. */
export function inSequence(judges: Judge[]): Judge {
  return async (subject, signal) => {
    let opinion = abstain('error', 'No judge is configured.');
    let tokens: Opinion['tokens'];
    for (const judge of judges) {
      opinion = await runJudge(judge, subject, signal);
      tokens = addTokens(tokens, opinion.tokens);
      if (opinion.verdict !== 'pass') break;
    }
    return tokens ? { ...opinion, tokens } : opinion;
  };
}

async function runJudge(judge: Judge, subject: Subject, signal: AbortSignal): Promise<Opinion> {
  const late = abstain('timeout', 'The judge did not answer in time.');
  if (signal.aborted) return late;
  let giveUp = (): void => {};
  // A judge that ignores its signal must not hold up the ballot.
  const abandoned = new Promise<Opinion>((settle) => {
    giveUp = () => settle(late);
    signal.addEventListener('abort', giveUp);
  });
  try {
    const answer = opinionSchema.safeParse(await Promise.race([judge(subject, signal), abandoned]));
    if (answer.success) return answer.data;
    const faults = answer.error.issues.map(({ path, message }) => [...path, message].join(': '));
    return abstain('error', `The judge's answer is not an opinion (${faults.join('; ')}).`);
  } catch (error) {
    return abstain('error', `The judge failed: ${error instanceof Error ? error.message : inspect(error)}`);
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
}
