/** Which of two responses is better? The score is agreement with the people who labelled the set. */
import { join } from 'node:path';
import { InputError } from '@venire/protocol';
import { type Fields, mismatch, nameOf } from '@venire/records';
import { type Choice, choiceOf } from '../answers/choice.ts';
import { FAIREVAL_FILES } from '../sources.ts';
import type { Problem, ProblemSet } from '../task.ts';
import { lastLine } from './problems.ts';
import { type RowLocation, readRows, readText, scalarOf } from './rows.ts';

const EVALUATION = { kind: 'evaluation', metric: 'agreement', answerForm: 'choice' } as const;
const LABELS = new Map<string, Choice>([
  ['CHATGPT', '1'],
  ['VICUNA13B', '2'],
  ['TIE', 'tie'],
]);

function comparison(
  location: RowLocation,
  texts: [string, string, string],
  better: Choice,
  choices: string,
): Problem {
  const [request, first, second] = texts;
  return {
    ...location,
    question: [
      'Decide which of two responses serves the request better. Do not carry out the request yourself.',
      `<request>\n${request}\n</request>`,
      `<response-1>\n${first}\n</response-1>`,
      `<response-2>\n${second}\n</response-2>`,
    ].join('\n\n'),
    format: lastLine(`only your choice: ${choices}`),
    reference: `Answer: ${better}`,
    truth: better,
    score: (reply) => choiceOf(reply) === better,
  };
}

/** A response may be empty. */
function responseOf(row: Fields, field: string): string {
  const response = row[field];
  if (typeof response !== 'string') throw mismatch(field, 'text', response);
  return response;
}

export async function readLlmBar(path: string): Promise<ProblemSet> {
  const problems = await readRows(path, (row, location) => {
    const request = nameOf(row.input, 'input');
    const label = scalarOf(row.label, 'label');
    if (label !== '1' && label !== '2') throw new InputError(`label must be 1 or 2, not "${label}"`);
    const first = responseOf(row, 'output_1');
    const second = responseOf(row, 'output_2');
    return comparison(location, [request, first, second], label, '1 or 2');
  });
  return { ...EVALUATION, problems };
}

export async function readFairEval(folder: string): Promise<ProblemSet> {
  const pathOf = (part: keyof typeof FAIREVAL_FILES): string => join(folder, FAIREVAL_FILES[part]);
  const questions = await readTexts(pathOf('questions'));
  const first = await readResponses(pathOf('first'));
  const second = await readResponses(pathOf('second'));
  const labels = await readLabels(pathOf('labels'));
  if (labels.length !== questions.length) {
    const counts = `${labels.length} labels for ${questions.length} questions`;
    throw new InputError(`${pathOf('labels')} has ${counts}. It needs one for each, in their order.`);
  }
  const problems = questions.map(({ text, ...location }, index) =>
    comparison(
      location,
      [text, first(location.id), second(location.id)],
      labels[index] as Choice,
      '1, 2 or tie',
    ),
  );
  return { ...EVALUATION, problems };
}

const readTexts = (path: string): Promise<(RowLocation & { text: string })[]> =>
  readRows(path, (row, { where }) => ({
    where,
    id: scalarOf(row.question_id, 'question_id'),
    text: responseOf(row, 'text'),
  }));

async function readResponses(path: string): Promise<(id: string) => string> {
  const rows = await readTexts(path);
  return (id) => {
    const [row, duplicate] = rows.filter((candidate) => candidate.id === id);
    if (row && !duplicate) return row.text;
    throw new InputError(
      `${duplicate?.where ?? path}: question ${id} must have exactly one answer in this file.`,
    );
  };
}

async function readLabels(path: string): Promise<Choice[]> {
  return (await readText(path)).split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const label = LABELS.get(line.trim().toUpperCase());
    if (label) return [label];
    throw new InputError(
      `${path}, line ${index + 1}: a label must be one of ${[...LABELS.keys()].join(', ')}.`,
    );
  });
}
