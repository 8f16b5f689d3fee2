/** A user's module in place of chrF, such as one that asks BLEURT. */
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { InputError, messageOf } from '@venire/protocol';
import { textAnswerOf } from './answers/text.ts';
import { CHRF, type Likeness } from './sets/problems.ts';
import type { Problem, ProblemSet } from './task.ts';

export async function withOutsideScorer(set: ProblemSet, file: string): Promise<ProblemSet> {
  if (set.metric !== CHRF) {
    throw new InputError(
      `An outside scorer replaces chrF, and this task is scored by ${set.metric}. Name none.`,
    );
  }
  const path = resolve(file);
  const loaded: Record<string, unknown> = await import(pathToFileURL(path).href).catch((cause: unknown) => {
    throw new InputError(`Cannot load the scorer ${path}: ${messageOf(cause)}`, { cause });
  });
  const { default: scorer, metric } = loaded;
  if (typeof scorer !== 'function' || typeof metric !== 'string' || metric === '') {
    throw new InputError(
      `The scorer ${path} must export a function as its default, and its name as "metric".`,
    );
  }
  const rescored = (problem: Problem): Problem => ({
    ...problem,
    async score(reply) {
      const answer = textAnswerOf(reply);
      if (answer === '') return 0;
      const score: unknown = await scorer({ ...(problem.truth as Likeness), answer });
      if (typeof score === 'number' && score >= 0 && score <= 1) return score;
      throw new InputError(`The scorer ${path} gave ${inspect(score)}. It must give a number from 0 to 1.`);
    },
  });
  return { ...set, metric, problems: set.problems.map(rescored) };
}
