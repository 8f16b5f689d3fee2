import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createJsonFile, readJson, replaceJsonFile } from '../src/json-file.ts';

test.each([
  [0o022, undefined, 0o644],
  [0o077, undefined, 0o600],
  [0o022, 0o600, 0o600],
])('under the umask %d, a replaced file of mode %s gets the mode %d', (umask, mode, expected) => {
  const dir = mkdtempSync(join(tmpdir(), 'venire-files-'));
  const before = process.umask(umask);
  onTestFinished(() => {
    process.umask(before);
    rmSync(dir, { recursive: true });
  });
  const path = join(dir, 'keys.json');
  createJsonFile(path, { old: true }, 0o666);
  replaceJsonFile(path, { old: false }, mode);
  expect(readJson(path)).toEqual({ old: false });
  expect(statSync(path).mode & 0o777).toBe(expected);
  expect(readdirSync(dir)).toEqual(['keys.json']);
});
