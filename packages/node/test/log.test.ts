import { expect, test } from 'vitest';
import { whereFrom } from '../src/monitor/log.ts';

test("an unforeseen error is logged by its frames, and none of its message's lines", () => {
  const { error, stack } = whereFrom(new SyntaxError('CANARY\n    at CANARY (file.js:1:1)'));
  expect([error, stack[0]]).toEqual(['SyntaxError', expect.stringContaining('log.test.ts')]);
  expect(JSON.stringify([stack, whereFrom('CANARY')])).not.toContain('CANARY');
});
