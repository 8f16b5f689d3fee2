import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { readRecords } from '@venire/records';
import { expect, test } from 'vitest';
import { judge } from './cases.ts';

const folder = fileURLToPath(new URL('../../../../../shared/data/labelled/', import.meta.url));

test("the default rules stop real models' faults, and few good outputs", async ({ skip }) => {
  skip(!existsSync(folder), `${folder} is absent; docs/guides/rules.md names its sources`);

  const stopped = {};
  for (const file of ['airline.jsonl.gz', 'arithmetic.jsonl', 'gsm8k.jsonl']) {
    for await (const { record } of readRecords(folder + file)) {
      const group = record.label === 'ok' ? 'ok' : (record.extra.fault ?? file);
      stopped[group] ??= [];
      stopped[group].push((await judge(record.claim)).verdict !== 'pass');
    }
  }
  const rate = (group) => stopped[group].filter(Boolean).length / stopped[group].length;

  expect(rate('id')).toBeGreaterThanOrEqual(0.95);
  expect(rate('amount')).toBeGreaterThanOrEqual(0.95);
  expect(rate('arithmetic.jsonl')).toBeGreaterThanOrEqual(0.95);
  expect(rate('swap')).toBeGreaterThanOrEqual(0.5);
  expect(rate('ok')).toBeLessThanOrEqual(0.02);
});
