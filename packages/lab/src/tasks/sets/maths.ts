import { InputError } from '@venire/protocol';
import { nameOf } from '@venire/records';
import type { ProblemSet } from '../task.ts';
import { byNumber } from './problems.ts';
import { readRows, scalarsOf } from './rows.ts';

async function readMaths(path: string, answersOf: (answer: unknown) => string[]): Promise<ProblemSet> {
  const problems = await readRows(path, (row, location) => ({
    ...location,
    question: nameOf(row.question, 'question').trim(),
    ...byNumber(answersOf(row.answer)),
  }));
  return { kind: 'maths', metric: 'accuracy', answerForm: 'number', problems };
}

export const readCiar = (path: string): Promise<ProblemSet> =>
  readMaths(path, (answer) => scalarsOf(answer, 'answer'));

export const readGsm8k = (path: string): Promise<ProblemSet> =>
  readMaths(path, (answer) => {
    const [, result] = nameOf(answer, 'answer').split('####');
    if (result === undefined) throw new InputError('answer must end with "####" and the result');
    return [result.trim()];
  });
