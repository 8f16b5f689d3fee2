import '@venire/polyfill';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mapInOrder } from '../src/commands/audit/in-order.ts';

const never = new AbortController().signal;

async function* counting(count, then = () => {}) {
  for (let item = 0; item < count; item++) yield item;
  await then();
}

test('results keep the order of their input, and no more than the limit run at once', async () => {
  let [running, most] = [0, 0];
  const job = async (item) => {
    most = Math.max(most, ++running);
    for (let turns = 0; turns < ((item * 7) % 5) + 1; turns++) await turn();
    running--;
    return item;
  };
  const results = [];
  for await (const result of mapInOrder(counting(50), 4, job, never)) results.push(result);
  expect(results).toEqual([...Array(50).keys()]);
  expect(most).toBe(4);
});

test('what was started before the source failed still comes out', async () => {
  const results = [];
  const source = counting(3, () => Promise.reject(new Error('cut short')));
  const reading = async () => {
    for await (const result of mapInOrder(source, 8, (item) => turn(item), never)) results.push(result);
  };
  await expect(reading()).rejects.toThrow('cut short');
  expect(results).toEqual([0, 1, 2]);
});

test('results come while the source waits, and a signal ends the wait', async () => {
  const halt = new AbortController();
  const results = [];
  const source = counting(2, () => new Promise(() => {}));
  for await (const result of mapInOrder(source, 8, (item) => turn(item), halt.signal)) {
    if (results.push(result) === 2) setImmediate(() => halt.abort());
  }
  expect(results).toEqual([0, 1]);
});
