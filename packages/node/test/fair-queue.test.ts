import { expect, test } from 'vitest';
import { FairQueue } from '../src/fair-queue.ts';

function drain(queue, costOf) {
  const served = [];
  while (!queue.empty) queue.serve((item) => served.push(item) && costOf(item));
  return served.join('');
}

test('an owner whose items cost three times as much is served a third as often', () => {
  const queue = new FairQueue();
  for (const item of 'XXXaaaaaa') queue.push(item, item);
  expect(drain(queue, (item) => (item === 'X' ? 3 : 1))).toBe('XaaaXaaaX');
});

test('an owner saves nothing up by being idle', () => {
  const queue = new FairQueue();
  for (const item of 'aaaaaaaa') queue.push(item, item);
  drain(queue, () => 1);
  for (const item of 'XXXXaa') queue.push(item, item);
  expect(drain(queue, () => 1)).toBe('XaXaXX');
});

test("one owner's full lane leaves the others their room", () => {
  const queue = new FairQueue(5, (item) => item.length);
  expect([queue.push('X', 'XXXX'), queue.push('X', 'XX'), queue.push('a', 'aaaaa')]).toEqual([
    true,
    false,
    true,
  ]);
});

test('work done ahead on waiting items counts against their owner', () => {
  const queue = new FairQueue();
  for (const item of 'XXXaaa') queue.push(item, item);
  queue.charge('X', 2.5);
  expect(queue.peek(2).join('')).toBe('aaXX');
  expect(drain(queue, () => 1)).toBe('aaaXXX');
});
