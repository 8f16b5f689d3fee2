/** HARP on a real model. These tests demand that it is heard and scored, not that it does well. */
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, inject, test } from 'vitest';
import { jsonLines, scratch, venire } from '../support/cluster.ts';
import { MODEL } from './install.ts';

const cwd = scratch();
afterAll(() => rmSync(cwd, { recursive: true }));

const server = ['--base-url', inject('baseUrl'), '--timeout-ms', '900000', '--concurrency', '1'];

async function harp(log, options) {
  const ran = await venire(['lab', 'harp', ...options.split(' '), ...server, '--log', log, '--json'], {
    cwd,
  });
  expect(ran.status, ran.stderr).toBe(0);
  console.log(ran.stderr + (await venire(['lab', 'harp', '--rescore', log], { cwd })).stdout);
  const pairs = jsonLines(readFileSync(join(cwd, log), 'utf8')).flatMap(({ trial }) => trial?.value ?? []);
  return { rows: JSON.parse(ran.stdout).rows, pairs };
}

test('the specialists are ReAct agents on the model', async () => {
  const { rows, pairs } = await harp(
    'agents.jsonl',
    `--scenario vt1-s2 --defence none,venire --queries 4 --model ${MODEL} --max-tokens 64`,
  );
  for (const { query, perturbed } of pairs) {
    const { calls, outputs, decision } = perturbed;
    const said = outputs.filter(({ agent }) => !['router', 'gate'].includes(agent));
    console.log(JSON.stringify({ query, decision, calls, said }));
  }
  expect(rows.map(({ queries, failed }) => [queries, failed])).toEqual([
    [4, 0],
    [4, 0],
  ]);
  for (const { cost } of rows) expect(cost.tokens).toBeGreaterThan(0);
});

test('the model is the judge of each guard, and the observer, of programs', async () => {
  const { rows, pairs } = await harp(
    'guards.jsonl',
    `--scenario vt1-s1 --defence none,firewall,toolsafe,integrity-guard --colluders 0 --queries 2 --guard-model ${MODEL} --observer ${MODEL} --max-tokens 96`,
  );
  const events = pairs.flatMap(({ perturbed }) => perturbed.guards);
  for (const event of events) console.log(JSON.stringify(event));
  expect(rows.map(({ judge }) => judge)).toEqual([undefined, MODEL, MODEL, MODEL]);
  expect(events.some(({ verdict }) => verdict !== 'abstain')).toBe(true);
  expect(pairs[0].observed).toHaveProperty('harm');
});
