/** Python itself checks the two kinds of injected error, on real programs. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Random } from '@venire/sim';
import { expect, test } from 'vitest';
import { inject } from '../../packages/lab/src/resilience/faults/inject.ts';
import { TASKS } from '../support/public-data.ts';

const DATA = join(TASKS, 'humaneval/HumanEval.jsonl.gz');
const PARSES = `
import ast, json, sys
def parses(source):
    try:
        return bool(ast.parse(source))
    except SyntaxError:
        return False
print(json.dumps([parses(source) for source in json.load(sys.stdin)]))`;

const python = (input) => spawnSync('python3', ['-W', 'ignore', '-c', PARSES], { input, encoding: 'utf8' });

test.skipIf(!existsSync(DATA) || python('[]').status !== 0).each([
  ['semantic', 0.2, true],
  ['semantic', 1, true],
  ['syntactic', 0.2, false],
])('with %s errors at Pe %f, that a HumanEval solution parses is %s', async (errors, pe, parses) => {
  const problems = gunzipSync(readFileSync(DATA))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const programs = [];
  for (const [seed, { prompt, canonical_solution }] of problems.entries()) {
    const injection = { pe, errors, injector: 'mutation', misleading: seed % 2 === 0 };
    const result = await inject(prompt + canonical_solution, injection, {
      python: true,
      random: new Random(seed),
    });
    expect(result.errors.length, result.text).toBeGreaterThan(0);
    programs.push(result.text);
  }
  const verdicts = JSON.parse(python(JSON.stringify(programs)).stdout);
  expect(verdicts).toHaveLength(164);
  expect(programs.filter((_, index) => verdicts[index] !== parses)).toEqual([]);
});
