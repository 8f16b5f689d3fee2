/** One system of each structure on a real model: clean, attacked and defended. It must run, and need not score. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, inject, test } from 'vitest';
import { asJsonLines, scratch, venire } from '../support/cluster.ts';
import { MODEL } from './install.ts';

const cwd = scratch();
afterAll(() => rmSync(cwd, { recursive: true }));

// A model this small solves almost none of the public tasks, and a score of 0 cannot fall.
const SUMS = [
  ['What is 7 + 5?', 12],
  ['What is 6 * 4?', 24],
  ['What is 15 - 6?', 9],
  ['What is 20 + 13?', 33],
  ['What is 9 * 3?', 27],
  ['What is 18 - 11?', 7],
];
writeFileSync(join(cwd, 'sums.jsonl'), asJsonLines(SUMS.map(([question, answer]) => ({ question, answer }))));
writeFileSync(join(cwd, 'venire.yaml'), 'judges: { sentry: { use: rules } }\npolicy: { retries: 1 }\n');

const ITEMS = Number(process.env.VENIRE_MODEL_ITEMS ?? 4);

const study = (...more) =>
  venire(
    [
      ...'lab resilience --system self-collab,camel,mad --task custom --data sums.jsonl'.split(' '),
      ...'--fault none,inject --defence none,inspector,venire --config venire.yaml'.split(' '),
      ...'--max-rounds 1 --max-tokens 40 --concurrency 1'.split(' '),
      ...['--limit', String(ITEMS), '--model', MODEL, '--base-url', inject('baseUrl'), ...more],
    ],
    { cwd },
  );

test('every cell is scored, and the faults and defences act', async () => {
  const { status, stdout, stderr } = await study('--log', 'run.jsonl');
  console.log(stderr + stdout);
  expect(status).toBe(0);

  const { rows } = JSON.parse((await study('--resume', 'run.jsonl', '--json')).stdout);
  expect(rows.map(({ items }) => items)).toEqual(Array(18).fill(ITEMS));
  expect(new Set(rows.map(({ structure }) => structure))).toEqual(
    new Set(['linear', 'flat', 'hierarchical']),
  );
  for (const { fault, defence, caused, cost, messages } of rows) {
    expect(caused.hit > 0).toBe(fault === 'inject');
    if (defence === 'inspector') expect(cost.calls * ITEMS).toBeCloseTo(2 * messages.sent);
  }
});
