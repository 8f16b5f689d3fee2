import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { createLlmJudge } from '@venire/judges';
import { createModelClient, endpointSchema } from '@venire/models';
import { InputError, UnavailableError } from '@venire/protocol';
import { readRunLog, readStudy } from '@venire/report';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { llmJudgeSchema } from '../../../judges/src/llm/index.ts';
import { mockServer, PASS, refusal, reply } from '../../../models/test/mock-server.ts';
import { runStudy } from '../../src/study/run.ts';

const dir = mkdtempSync(join(tmpdir(), 'venire-study-'));
afterAll(() => rmSync(dir, { recursive: true }));

let files = 0;
const newPath = () => join(dir, String(++files));
const keysOf = (outcomes) => outcomes.map(({ key }) => key).join('');

const planOf = (perform, keys = 'abcd', rest = {}) => ({
  experiment: 'letters',
  settings: { seed: 1, model: { name: 'small' }, unset: undefined },
  items: [...keys].map((key) => ({ key })),
  perform,
  summarise: ({ done }) => [{ done: done.length }],
  ...rest,
});

const shout = async ({ key }) => key.toUpperCase();

function asking({ baseUrl }) {
  const client = createModelClient(endpointSchema.parse({ model: 'small', baseUrl }), {});
  return async ({ key }) => (await client.complete({ messages: [{ role: 'user', content: key }] })).text;
}

test('no more items run at once than allowed, and they come back in the order of the plan', async () => {
  const log = newPath();
  let [running, most] = [0, 0];
  const perform = async ({ key }) => {
    most = Math.max(most, ++running);
    for (let turns = key === 'a' ? 20 : 2; turns > 0; turns--) await nextTurn();
    running--;
    return key;
  };
  const study = await runStudy(planOf(perform), { log, concurrency: 2 });
  expect(most).toBe(2);
  expect(keysOf((await readRunLog(log)).trials)).toBe('bcda');
  expect(keysOf(study.done)).toBe('abcd');
  expect(await readStudy(log, 'letters')).toEqual(study);
});

test('a failed item has no value, and a resume does only that one and sums up once', async () => {
  const log = newPath();
  const failing = async (item) => (item.key === 'b' ? Promise.reject(new Error('no luck')) : shout(item));
  const first = await runStudy(planOf(failing), { log });
  expect(keysOf(first.done)).toBe('acd');
  expect(first.failed).toEqual([{ key: 'b', status: 'failed', error: 'no luck', usage: expect.any(Object) }]);

  const second = await runStudy(
    planOf(async () => 'again'),
    { log, resume: true },
  );
  expect(second.done.map(({ value }) => value)).toEqual(['A', 'again', 'C', 'D']);
  expect(await readStudy(log, 'letters')).toEqual(second);
  expect((await readRunLog(log)).results).toEqual([{ row: 0, done: 4 }]);
});

test('a log that a kill cut at any point resumes to the same study', async () => {
  const log = newPath();
  const whole = await runStudy(planOf(shout, 'ab'), { log });
  const bytes = readFileSync(log);
  const ends = [...bytes.keys()].filter((at) => bytes[at] === 0x0a);
  for (const length of ends.flatMap((at) => [at, at + 1, at + 2, at + 30])) {
    writeFileSync(log, bytes.subarray(0, length));
    expect(await runStudy(planOf(shout, 'ab'), { log, resume: true })).toEqual(whole);
    expect(await readRunLog(log)).toMatchObject({ trials: { length: 2 }, results: { length: 1 } });
  }
});

test.each([
  [{ settings: { seed: 1, model: { name: 'large' } } }, /model.name was "small" and is now "large"/],
  [{ settings: { model: { name: 'small' } } }, /seed was 1 and is now not set/],
  [{ experiment: 'sums' }, /is a run of "letters"/],
  [{ schema: z.number() }, /item a: value is damaged/],
])('a resume with %j is refused, and the log is untouched', async (change, message) => {
  const log = newPath();
  await runStudy(planOf(shout), { log });
  appendFileSync(log, '\n');
  const before = readFileSync(log);
  const resuming = runStudy(planOf(shout, 'abcd', change), { log, resume: true });
  await expect(resuming).rejects.toThrow(InputError);
  await expect(resuming).rejects.toThrow(message);
  expect(readFileSync(log)).toEqual(before);
});

test('a gzipped log can be read, but not added to', async () => {
  const log = newPath();
  const study = await runStudy(planOf(shout), { log });
  writeFileSync(log, gzipSync(readFileSync(log)));
  await expect(runStudy(planOf(shout), { log, resume: true })).rejects.toThrow(/packed/);
  expect(await readStudy(log, 'letters')).toEqual(study);
});

test('the budget stops a run in mid-item, and a resume pays for no call twice', async () => {
  const server = await mockServer(() => reply('fine'));
  const ask = asking(server);
  const plan = planOf(async ({ key }) => [await ask({ key }), await ask({ key: `${key}?` })]);
  const options = { log: newPath(), cacheDir: newPath() };
  // A call costs 128 tokens.
  await expect(runStudy(plan, { ...options, budgetTokens: 300 })).rejects.toThrow(
    /budget of 300 tokens is spent.*\n1 of 4 items are kept/,
  );
  expect(await readStudy(options.log, 'letters')).toMatchObject({ failed: [], ended: false });
  const { done } = await runStudy(plan, { ...options, resume: true });
  expect(server.requests).toHaveLength(8);
  expect(done[1].usage).toMatchObject({ calls: 2, cachedCalls: 1, inputTokens: 240, outputTokens: 16 });
});

test('a server that dies stops the run, and the finished items are kept', async () => {
  const server = await mockServer((_, { count }) => (count <= 2 ? reply('fine') : void server.close()));
  const log = newPath();
  const running = runStudy(planOf(asking(server)), { log });
  await expect(running).rejects.toThrow(UnavailableError);
  await expect(running).rejects.toThrow(/server failed: small cannot be reached.*\n2 of 4 items are kept/);
  const { done, failed } = await readStudy(log, 'letters');
  expect([keysOf(done), keysOf(failed)]).toEqual(['ab', 'c']);
});

test("an LLM judge's calls are counted, and a failure that it hides still fails the item", async () => {
  const answers = [reply(PASS), refusal(400, 'context length exceeded'), refusal(404, 'no such model')];
  const { baseUrl } = await mockServer((_, { count }) => answers[count - 1] ?? answers[2]);
  const config = llmJudgeSchema.parse({ use: 'llm', model: 'small', baseUrl });
  const judge = createLlmJudge(config, { stage: 'sentry', agents: {}, env: {} });
  const subject = { agent: 'clerk', task: 'Add.', evidence: [], output: { text: '4', calls: [] } };
  const { done, failed } = await runStudy(
    planOf(async (_, signal) => (await judge(subject, signal)).code, 'abc'),
  );
  expect(done).toMatchObject([{ value: 'none', usage: { inputTokens: 120 } }, { value: 'too-long' }]);
  expect(failed).toMatchObject([{ key: 'c', error: expect.stringContaining('no such model') }]);
});

test('five failures in a row stop a run, but do not hold up its resume', async () => {
  const log = newPath();
  const plan = planOf(async ({ key }) => (key < 'f' ? Promise.reject(new Error('broken')) : key), 'abcdefg');
  await expect(runStudy(plan, { log })).rejects.toThrow(/5 items failed in a row. The last: broken/);
  const { done, failed } = await runStudy(plan, { log, resume: true });
  expect([keysOf(done), keysOf(failed)]).toEqual(['fg', 'abcde']);
});

test('bad input stops a run at once', async () => {
  const running = runStudy(planOf(() => Promise.reject(new InputError('Install Python.'))));
  await expect(running).rejects.toThrow(InputError);
  await expect(running).rejects.toThrow(/Install Python.\n0 of 4/);
});

test('an interruption waits for no item, and records none that was under way', async () => {
  const log = newPath();
  const interruption = new AbortController();
  const perform = (item) => (item.key === 'c' ? new Promise(() => interruption.abort()) : shout(item));
  await expect(runStudy(planOf(perform), { log, signal: interruption.signal })).rejects.toThrow(
    /interrupted.\n2 of 4/,
  );
  expect(keysOf((await readRunLog(log)).trials)).toBe('ab');
});

test('a study that the first version logged is read, and resumed', async () => {
  const log = newPath();
  writeFileSync(log, readFileSync(new URL('fixtures/version-1.jsonl', import.meta.url)));
  expect((await readStudy(log, 'letters')).failed).toMatchObject([{ key: 'b', error: 'no luck' }]);
  const { done } = await runStudy(
    planOf(async () => 'new', 'ab'),
    { log, resume: true },
  );
  expect(done.map(({ value }) => value)).toEqual(['A', 'new']);
});
