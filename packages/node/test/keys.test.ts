import { expect, test } from 'vitest';
import { readKeys } from '../src/home/keys.ts';

test('a folder without a key is refused, with advice for a container', () => {
  expect(() => readKeys(import.meta.dirname)).toThrow("In a container, mount the peer's volume there.");
});
