import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Batcher } from '../src/batcher.ts';

let gone = '';
let convoy: Batcher<string>;

beforeEach(() => {
  vi.useFakeTimers();
  gone = '';
  convoy = new Batcher({ size: 3, gapMs: 100 }, (item) => {
    gone += item;
  });
});
afterEach(() => vi.useRealTimers());

const add = (items) => {
  for (const item of items) convoy.add(item);
};

test('the first after a calm goes at once, and those behind it go when the gap is over', () => {
  add('abc');
  vi.advanceTimersByTime(99);
  expect(gone).toBe('a');
  vi.advanceTimersByTime(1);
  expect(gone).toBe('abc');
  vi.advanceTimersByTime(100);
  add('d');
  expect(gone).toBe('abcd');
});

test('a full group does not wait', () => {
  add('abcde');
  expect(gone).toBe('abcd');
});

test('what is recalled does not go, and no timer is left', () => {
  add('ab');
  expect(convoy.recall()).toEqual(['b']);
  expect(vi.getTimerCount()).toBe(0);
  expect(gone).toBe('a');
});
