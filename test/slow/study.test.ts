/** What a user sees of a long run that is cut short, through the real command. */
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mockServer, reply } from '../../packages/models/test/mock-server.ts';
import { asJsonLines, launch, scratch } from '../support/cluster.ts';

const KEY = 'sk-never-on-disk';

test('a run outlasts Ctrl-C, a kill and a spent budget, and pays for no answer twice', async () => {
  const cwd = scratch();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const items = [1, 2, 3, 4].map((n) => ({ question: `What is ${n} times 0?`, answer: 0 }));
  writeFileSync(join(cwd, 'items.jsonl'), asJsonLines(items));

  let running = null;
  const signals = { 2: 'SIGINT', 4: 'SIGKILL' };
  const { baseUrl, requests } = await mockServer((_, { count }) =>
    signals[count] ? void running.child.kill(signals[count]) : reply('Answer: 0'),
  );
  function run(options) {
    const task = '--system single --task custom --data items.jsonl --concurrency 1';
    const model = `--model small --base-url ${baseUrl} --api-key-env KEY`;
    running = launch(`lab resilience ${task} ${model} ${options}`.split(' '), { cwd, env: { KEY } });
    return running.ended;
  }
  const saying = (status, message) => ({ status, stderr: expect.stringMatching(message) });

  expect(await run('--log run.jsonl')).toMatchObject(
    saying(130, /interrupted.\n1 of 4 .*--resume run.jsonl/),
  );
  expect((await run('--resume run.jsonl')).status).toBeNull();
  expect(await run('--resume run.jsonl --seed 2')).toMatchObject(saying(2, /seed was 1 and is now 2/));
  expect(await run('--resume run.jsonl --budget 1')).toMatchObject(saying(3, /is spent.*\n3 of 4 /));
  const finished = await run('--resume run.jsonl --json');
  expect(finished).toMatchObject(saying(0, /paid for 128 tokens/));
  expect(await run('--no-log --budget 0 --json')).toMatchObject({ status: 0, stdout: finished.stdout });
  expect(requests).toHaveLength(items.length + 2);

  const files = readdirSync(cwd, { recursive: true }).filter((name) => /\.jsonl?$/.test(name));
  expect(files.filter((name) => readFileSync(join(cwd, name), 'utf8').includes(KEY))).toEqual([]);
});
