/** The scorers on the public data. HumanEval's needs Python, and is in sandbox.test.ts. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SOURCES } from '@venire/lab';
import { expect, test } from 'vitest';
import { loadTask } from '../../packages/lab/src/tasks/load.ts';
import { publicTask } from '../support/public-data.ts';

test.for([
  ['ciar', 50],
  ['commonmt', 400],
  ['gsm8k', 1319],
  ['llmbar', 100],
])('every reference answer of %s scores 1, and no empty one scores', async ([name, count], { skip }) => {
  const { items, score } = await loadTask(name, { file: publicTask(name, skip), limit: 5000 });
  const scores = (answerOf) => Promise.all(items.map((item) => score(item, answerOf(item))));
  expect(await scores(({ reference }) => reference)).toEqual(Array(count).fill(1));
  expect(await scores(() => '')).toEqual(Array(count).fill(0));
});

test.for(['humaneval', 'ciar', 'commonmt', 'gsm8k', 'llmbar'])(
  'the pinned hash of %s is its own',
  (task, { skip }) => {
    const [{ name, sha256 }] = SOURCES[task].files;
    const bytes = readFileSync(join(publicTask(task, skip), name));
    expect(createHash('sha256').update(bytes).digest('hex')).toBe(sha256);
  },
);
