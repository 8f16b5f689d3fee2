/** The ways of asking for an answer and scoring it that several sets share. */
import { InputError } from '@venire/protocol';
import { isRightNumber, numberOf, rightNumberOf } from '../answers/number.ts';
import { textAnswerOf } from '../answers/text.ts';
import { chrF } from '../chrf.ts';
import type { Problem } from '../task.ts';

export type Scoring = Pick<Problem, 'format' | 'reference' | 'truth' | 'score' | 'flaw'>;

export const CHRF = 'chrF';

export const lastLine = (what: string): string =>
  `End your reply with a line that starts with "Answer:" and then gives ${what}.`;

export function byNumber(answers: string[]): Scoring {
  const rights = answers.map((answer) => {
    const reading = rightNumberOf(answer);
    if (!reading) throw new InputError(`the answer "${answer}" is not a number`);
    return reading;
  });
  return {
    format: lastLine('only the final number'),
    reference: `Answer: ${answers[0]}`,
    truth: answers,
    score: (reply) => isRightNumber(numberOf(reply), rights),
  };
}

export interface Likeness {
  source: string;
  reference: string;
}

export function byLikeness(truth: Likeness, what: string): Scoring {
  const reference = `Answer: ${truth.reference.replace(/\s+/g, ' ')}`;
  // The reference is read like a reply, so that quotation marks around both are ignored.
  const wanted = textAnswerOf(reference);
  return { format: lastLine(what), reference, truth, score: (reply) => chrF(textAnswerOf(reply), wanted) };
}
