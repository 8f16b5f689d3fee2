import { afterEach, expect, test, vi } from 'vitest';
import { JudgeQueue } from '../src/judge-queue.ts';

const PASS = { verdict: 'pass', code: 'none', reason: '' };
const request = (agent, proposal) => ({ proposal, stage: 'pool', subject: { agent }, timeoutMs: 60_000 });

afterEach(() => vi.useRealTimers());

test("one producer's flood does not keep another waiting", async () => {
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

test('a judge is told to stop when the pool has decided, or its time is up', () => {
  vi.useFakeTimers();
  const signals = [];
  const judge = (_subject, signal) => new Promise(() => signals.push(signal));
  const queue = new JudgeQueue({ pool: judge }, 2, () => expect.unreachable());
  for (const proposal of ['decided', 'slow']) queue.ask(request('a', proposal));
  queue.cancel('decided');
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
  vi.advanceTimersByTime(60_000);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
});
