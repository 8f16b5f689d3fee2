import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CallCache } from '../src/cache.ts';
import { createModelClient } from '../src/client.ts';
import { endpointSchema } from '../src/endpoint.ts';
import { BudgetSpent, Meter, metered } from '../src/meter.ts';
import { mockServer, refusal, reply } from './mock-server.ts';

const KEY = 'sk-not-for-disk';

async function setUp(answer = (_, { count }) => reply(`reply ${count}`)) {
  const { baseUrl, requests } = await mockServer(answer);
  const dir = mkdtempSync(join(tmpdir(), 'venire-cache-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  async function ask({ model = 'small', content = 'a private question', ...rest } = {}) {
    const client = createModelClient(endpointSchema.parse({ model, baseUrl, apiKeyEnv: 'KEY' }), { KEY });
    return (await client.complete({ messages: [{ role: 'user', content }], temperature: 0, ...rest })).text;
  }
  /** A new cache on the same folder, as a new process would have. */
  const cached = async (work, options) =>
    (await metered(work, { cache: new CallCache(dir), ...options })).value;
  const entries = () =>
    readdirSync(dir, { recursive: true })
      .filter((name) => name.includes('.'))
      .map((name) => join(dir, name));
  return { ask, cached, entries, requests };
}

test('a request is paid for once, even by callers that ask together', async () => {
  const { ask, cached, requests } = await setUp();
  expect(await cached(() => Promise.all([ask(), ask(), ask()]))).toEqual(Array(3).fill('reply 1'));
  const { value, usage } = await cached(() => metered(ask), { budgetTokens: 0 });
  expect(value).toBe('reply 1');
  expect(usage).toMatchObject({ calls: 1, cachedCalls: 1, inputTokens: 120, outputTokens: 8 });
  expect(requests).toHaveLength(1);
  expect(await ask()).toBe('reply 2');
});

test('any change to a request, and another sample, is a new call', async () => {
  const { ask, cached, requests } = await setUp();
  const tools = [{ type: 'function', function: { name: 'look' } }];
  const changes = [{}, { model: 'large' }, { content: 'another' }, { maxTokens: 5 }, { tools }];
  const round = () =>
    cached(async () => {
      for (const change of changes) await ask(change);
      return (await metered(() => metered(ask), { sample: 1 })).value.value;
    });
  expect([await round(), await round()]).toEqual(['reply 6', 'reply 6']);
  expect(requests).toHaveLength(6);
});

test('a request that is repeated at a temperature above 0 gets a new draw, and each draw is kept', async () => {
  const { ask, cached } = await setUp();
  const twice = async () => [await ask({ temperature: 1 }), await ask({ temperature: 1 })];
  expect([await cached(twice), await cached(twice)]).toEqual(Array(2).fill(['reply 1', 'reply 2']));
});

test('the cache holds no request, no failure and no key, even if the server echoes it', async () => {
  const answers = [refusal(400, 'no'), reply(`Your key is ${KEY}.`), reply('fine')];
  const { ask, cached, entries } = await setUp((_, { count }) => answers[count - 1]);
  await expect(cached(ask)).rejects.toThrow(/400/);
  await cached(ask);
  expect(entries()).toEqual([]);
  await cached(ask);
  expect(entries().map((path) => /sk-|private/.test(readFileSync(path, 'utf8')))).toEqual([false]);
});

test('an entry of version 1 is read, and a torn one is asked for again', async () => {
  const { ask, cached, entries } = await setUp();
  await cached(ask);
  const kept = readFileSync(new URL('fixtures/cache-version-1.json', import.meta.url));
  writeFileSync(entries()[0], kept);
  expect(await cached(() => metered(ask))).toMatchObject({ value: 'reply 1', usage: { modelMs: 250 } });
  writeFileSync(entries()[0], kept.subarray(0, 30));
  expect([await cached(ask), await cached(ask)]).toEqual(['reply 2', 'reply 2']);
});

test('meters that run side by side count apart, and the one around them counts both', async () => {
  const { ask } = await setUp();
  const outer = new Meter();
  const parts = await outer.run(() => Promise.all([metered(ask), metered(() => ask().then(() => ask()))]));
  expect(parts.map(({ usage }) => usage.calls)).toEqual([1, 2]);
  expect(outer.paidTokens).toBe(3 * 128);
});

test('a server that counts no tokens is held to a budget by an estimate', async () => {
  const { ask, requests } = await setUp(() => reply('x'.repeat(400), { usage: undefined }));
  const meter = new Meter({ budgetTokens: 100 });
  await meter.run(ask);
  expect(meter.usage).toMatchObject({ estimatedCalls: 1, outputTokens: 100 });
  await expect(meter.run(ask)).rejects.toThrow(BudgetSpent);
  expect(requests).toHaveLength(1);
});
