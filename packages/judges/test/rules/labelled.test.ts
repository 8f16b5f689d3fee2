import { join } from 'node:path';
import { readRecords } from '@venire/records';
import { expect, test } from 'vitest';
import { publicData } from '../../../../test/support/public-data.ts';
import { judge } from './cases.ts';

test("the default rules stop real models' faults, and few good outputs", async ({ skip }) => {
  const folder = publicData('labelled', skip);

  const stopped = {};
  for (const file of ['airline.jsonl.gz', 'arithmetic.jsonl', 'gsm8k.jsonl']) {
    for await (const { record } of readRecords(join(folder, file))) {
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
