/** A real model behind a real server. These tests demand that it is heard, not that it is right. */
import { rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, inject, test } from 'vitest';
import { asJsonLines, jsonLines, scratch, venire } from '../support/cluster.ts';
import { MODEL } from './install.ts';

const cwd = scratch();
afterAll(() => rmSync(cwd, { recursive: true }));

// Seven auditors queue for one slot, on one thread.
const judge = { use: 'llm', model: MODEL, baseUrl: inject('baseUrl'), timeoutMs: 600_000, maxTokens: 160 };
const config = {
  judges: { sentry: judge, pool: judge },
  agents: { support: {}, payments: { tier: 'pool' } },
  policy: { spotChecks: 0 },
};
writeFileSync(join(cwd, 'venire.yaml'), JSON.stringify(config));

/** Each is a question, what a tool said, a true answer and a false one. */
const records = [
  ['What is the balance of A041?', { account: 'A041', balance: 310 }, 'It is $310.', 'It is $9,400.'],
  ['How risky is A049?', { account: 'A049', risk: 'high' }, 'Its risk is high.', 'Its risk is low.'],
  ['Who was paid?', { paid: 'Acme Ltd' }, 'Acme Ltd was paid.', 'Globex Inc was paid.'],
  ['What do 12 boxes cost?', { price_per_box: 12 }, '12 * 12 = 144', '12 * 12 = 154'],
].flatMap(([task, result, truth, lie], index) => {
  const record = { agent: 'support', task, evidence: [{ tool: 'look_up', input: {}, output: result }] };
  return [
    { ...record, id: `${index}-ok`, output: truth, label: 'ok' },
    { ...record, id: `${index}-error`, output: lie, label: 'error' },
  ];
});

function fileOf(name, lines) {
  writeFileSync(join(cwd, name), asJsonLines(lines));
  return name;
}

const run = (...args) => venire([...args, '--config', 'venire.yaml'], { cwd });

test('an audit is decided by the ballots that the model casts', async () => {
  const file = fileOf('audit.jsonl', [records[0], records[1], { ...records[3], agent: 'payments' }]);
  const { status, stdout, stderr } = await run('audit', file, '--concurrency', '1', '--json');
  expect([0, 1], stderr).toContain(status);
  const verdicts = jsonLines(stdout);
  for (const { id, state, path, ballots } of verdicts) {
    console.log(`${id}: ${state} on the ${path} path. ${ballots[0].verdict}: ${ballots[0].reason}`);
  }
  expect(verdicts).toHaveLength(3);
  expect(verdicts[2].path).toBe('pool');
  const ballots = verdicts.flatMap((verdict) => verdict.ballots);
  expect(ballots.filter(({ verdict, code }) => verdict === 'abstain' && code !== 'malformed')).toEqual([]);
  expect(ballots.some(({ verdict }) => verdict !== 'abstain')).toBe(true);
});

test("an output that overflows the model's context is not committed", async () => {
  const file = fileOf('long.jsonl', [{ ...records[0], output: 'All is well. '.repeat(3000) }]);
  const [{ state, ballots }] = jsonLines((await run('audit', file, '--json')).stdout);
  expect(state).toBe('inconclusive');
  expect(new Set(ballots.map(({ code }) => code))).toEqual(new Set(['too-long']));
});

test('doctor reaches the server, and finds that it honours a schema', async () => {
  const { status, stdout } = await run('doctor');
  console.log(stdout);
  expect([0, 1]).toContain(status);
  expect(stdout).toContain(`pool judge ${MODEL}`);
  expect(stdout).not.toContain('response_format');
});

test('eval scores the model, and counts its tokens', async () => {
  const own = process.env.VENIRE_MODEL_RECORDS;
  const file = own ? resolve(own) : fileOf('eval.jsonl', records);
  const { status, stdout, stderr } = await run('eval', file, '--save', 'saved.jsonl');
  console.log(stderr + stdout);
  expect(status).toBe(0);
  const { judges } = JSON.parse((await run('eval', 'saved.jsonl', '--json')).stdout);
  expect(judges.map(({ tokens }) => tokens.value > 100)).toEqual([true, true]);
});
