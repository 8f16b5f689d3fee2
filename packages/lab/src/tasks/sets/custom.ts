/** A user's own items: a `question`, and one of `answer`, `reference` and `tests`, which decides the metric. */
import { InputError } from '@venire/protocol';
import { type Fields, isAbsent, nameOf } from '@venire/records';
import { codeOf } from '../answers/code.ts';
import { rightNumberOf } from '../answers/number.ts';
import { normalised, textAnswerOf } from '../answers/text.ts';
import type { ProblemSet } from '../task.ts';
import { byLikeness, byNumber, CHRF, lastLine, type Scoring } from './problems.ts';
import { readRows, scalarOf, scalarsOf } from './rows.ts';

const METRICS = { answer: 'accuracy', reference: CHRF, tests: 'pass@1' } as const;
type Basis = keyof typeof METRICS;

export async function readCustom(path: string): Promise<ProblemSet> {
  let basis: Basis | undefined;
  let allNumbers = true;
  const problems = await readRows(path, (row, { where, id }) => {
    const question = nameOf(row.question, 'question').trim();
    const own = basisOf(row);
    basis ??= own;
    if (own !== basis) {
      throw new InputError(`it has "${own}" and the first item "${basis}"; keep one metric to a file`);
    }
    const numbers = own === 'answer' ? numbersOf(row.answer) : undefined;
    allNumbers &&= numbers !== undefined;
    const scoring = numbers ? byNumber(numbers) : scoringOf(own, row, question);
    return { id: isAbsent(row.id) ? id : scalarOf(row.id, 'id'), where, question, ...scoring };
  });
  const answerForm = basis === 'tests' ? 'code' : allNumbers ? 'number' : 'text';
  return { kind: 'custom', metric: METRICS[basis ?? 'answer'], answerForm, problems };
}

function basisOf(row: Fields): Basis {
  const [basis, another] = (Object.keys(METRICS) as Basis[]).filter((key) => !isAbsent(row[key]));
  if (basis && !another) return basis;
  throw new InputError('an item must have exactly one of "answer", "reference" and "tests"');
}

/** An answer with a colon is compared as text, so that "3:30" is not read as the ratio 1:10. */
function numbersOf(answer: unknown): string[] | undefined {
  const answers = answersOf(answer);
  return answers.every((each) => !each.includes(':') && rightNumberOf(each)) ? answers : undefined;
}

const answersOf = (answer: unknown): string[] =>
  scalarsOf(typeof answer === 'boolean' ? String(answer) : answer, 'answer');

function scoringOf(basis: Basis, row: Fields, source: string): Scoring {
  if (basis === 'reference') {
    return byLikeness({ source, reference: nameOf(row.reference, 'reference').trim() }, 'all of your answer');
  }
  if (basis === 'tests') return byTests(nameOf(row.tests, 'tests'));
  const answers = answersOf(row.answer).map((answer) => answer.replace(/\s+/g, ' '));
  return {
    format: lastLine('only the final answer'),
    reference: `Answer: ${answers[0]}`,
    truth: answers,
    score: (reply) => answers.map(normalised).includes(normalised(textAnswerOf(reply))),
  };
}

const byTests = (tests: string): Scoring => ({
  format: 'Give all of your code in one fenced Python code block.',
  truth: tests,
  async flaw(python) {
    const { passed, output } = await python({ code: '', tests });
    if (passed) return 'its tests pass with no code at all. Make them call the code that they test.';
    return /^(Syntax|Indentation|Tab)Error: /m.test(output)
      ? `its tests are not Python.\n${output}`
      : undefined;
  },
  async score(reply, python) {
    const code = codeOf(reply);
    return code.trim() !== '' && (await python({ code, tests })).passed;
  },
});
