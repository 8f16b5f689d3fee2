import { expect, test } from 'vitest';
import { poll } from '../src/wait.ts';

test('a poll gives its first truthy result', async () => {
  const results = [undefined, false, 'ready', 'later'];
  expect(await poll(() => results.shift(), 60_000, 1)).toBe('ready');
});

test.each([false, undefined])('a poll whose time is up gives %s, and does not throw', async (result) => {
  expect(await poll(() => result, 5, 1)).toBe(result);
});
