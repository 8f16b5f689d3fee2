import { InputError } from '@venire/protocol';
import { nameOf } from '@venire/records';
import { codeOf, fenced } from '../answers/code.ts';
import type { Problem, ProblemSet } from '../task.ts';
import { readRows } from './rows.ts';

const FUTURE_IMPORT = /^from __future__ import .*\n/gm;

export async function readHumanEval(path: string): Promise<ProblemSet> {
  const problems = await readRows(path, (row, { where }): Problem => {
    const prompt = nameOf(row.prompt, 'prompt');
    const name = nameOf(row.entry_point, 'entry_point');
    if (!/^\p{ID_Continue}+$/u.test(name)) throw new InputError('entry_point must be the name of a function');
    const tests = `${nameOf(row.test, 'test')}\n\ncheck(${name})\n`;
    const solution = prompt + nameOf(row.canonical_solution, 'canonical_solution');
    return {
      id: nameOf(row.task_id, 'task_id'),
      where,
      question: `Complete this Python function.\n\n${fenced(prompt.trim())}`,
      format: 'Give the whole function, with any imports that it needs, in one fenced Python code block.',
      reference: fenced(solution),
      truth: tests,
      async flaw(python) {
        const { passed, output } = await python({ code: solution, tests });
        return passed ? undefined : `its own solution fails its tests. Fetch the file again.\n${output}`;
      },
      async score(reply, python) {
        const answer = codeOf(reply, name);
        if (answer.trim() === '') return false;
        // The prompt ends in a docstring, so either a body or a second definition may follow it.
        const first = answer.match(FUTURE_IMPORT)?.join('') ?? '';
        const code = `${first}${prompt}\n${answer.replace(FUTURE_IMPORT, '')}`;
        return (await python({ code, tests })).passed;
      },
    };
  });
  return { kind: 'code', metric: 'pass@1', answerForm: 'code', problems };
}
