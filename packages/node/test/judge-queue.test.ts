import { afterEach, expect, test, vi } from 'vitest';
import { JudgeQueue } from '../src/judge-queue.ts';

const PASS = { verdict: 'pass', code: 'none', reason: '' };
const request = (payer, proposal) => ({ proposal, stage: 'pool', payer, timeoutMs: 60_000 });

afterEach(() => vi.useRealTimers());

test("one payer's flood does not keep another waiting", async () => {
  const answered = [];
  const queue = new JudgeQueue({ pool: async () => PASS }, 1, ({ proposal }) => answered.push(proposal));
  for (const proposal of ['f1', 'f2', 'f3', 'f4']) queue.ask(request('flooder', proposal));
  queue.ask(request('quiet', 'q1'));
  await vi.waitFor(() => expect(answered).toEqual(['f1', 'q1', 'f2', 'f3', 'f4']), { timeout: 60_000 });
});

test('a judge that throws abstains', async () => {
  const judge = () => Promise.reject(new Error('out of order'));
  const answer = new Promise((resolve) => {
    new JudgeQueue({ pool: judge }, 1, (_request, opinion) => resolve(opinion)).ask(request('a', 'p'));
  });
  expect(await answer).toEqual({
    verdict: 'abstain',
    code: 'error',
    reason: 'The judge failed: out of order',
  });
});

test('a judge is timed from when it starts, however long the queue was', async () => {
  vi.useFakeTimers();
  const answers = [];
  const judge = () => new Promise((settle) => answers.length < 3 && setTimeout(() => settle(PASS), 50_000));
  const queue = new JudgeQueue({ pool: judge }, 1, (_request, { code }) => answers.push(code));
  for (const proposal of ['first', 'second', 'third', 'hung']) queue.ask(request('a', proposal));
  await vi.advanceTimersByTimeAsync(300_000);
  expect(answers).toEqual(['none', 'none', 'none', 'timeout']);
});

test('a judge whose answer is no longer needed is told to stop, and gives up its place', async () => {
  vi.useFakeTimers();
  const signals = [];
  const judge = (_subject, signal) => new Promise(() => signals.push(signal));
  const queue = new JudgeQueue({ pool: judge }, 1, () => expect.unreachable());
  for (const proposal of ['decided', 'also decided', 'next']) queue.ask(request('a', proposal));
  queue.cancel(({ proposal }) => proposal !== 'next');
  await vi.advanceTimersByTimeAsync(1);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
});
