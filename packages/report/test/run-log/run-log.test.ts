import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '@venire/protocol';
import { afterAll, expect, test } from 'vitest';
import { readRunLog } from '../../src/run-log/reader.ts';
import { RunLogWriter } from '../../src/run-log/writer.ts';

/** Written by the first version. It must keep opening, so it is never written again. */
const VERSION_1 = fileURLToPath(new URL('fixtures/version-1.jsonl', import.meta.url));

const dir = mkdtempSync(join(tmpdir(), 'venire-run-log-'));
afterAll(() => rmSync(dir, { recursive: true }));

let files = 0;
const newPath = () => join(dir, `${++files}.jsonl`);

function edited(edit) {
  const path = newPath();
  writeFileSync(path, edit(readFileSync(VERSION_1, 'utf8').trimEnd().split('\n')).join('\n'));
  return path;
}

test('a log of version 1 opens, and its trials add up to its results', async () => {
  const log = await readRunLog(VERSION_1);
  expect(log).toMatchObject({ version: 1, experiment: 'collusion', endedAt: expect.any(String) });
  expect(log.results.map(({ lottery }) => lottery)).toEqual(['threshold', 'public-hash']);
  for (const { row, attacks, escaped } of log.results) {
    const bad = log.trials.filter((trial) => trial.row === row && trial.label === 'error');
    expect(bad).toHaveLength(attacks);
    expect(bad.filter(({ state }) => state === 'committed')).toHaveLength(escaped);
  }
});

test('each line can be read as soon as it is written', async () => {
  const writer = new RunLogWriter(join(dir, 'new', 'folder', 'run.jsonl'), 'sums', { upTo: 2 });
  writer.trial(0, { note: 'two\nlines' });
  expect(await readRunLog(writer.path)).toMatchObject({
    parameters: { upTo: 2 },
    trials: [{ row: 0, note: 'two\nlines' }],
    results: [],
    endedAt: null,
  });
  writer.result(0, { total: 3 });
  writer.end();
  expect(await readRunLog(writer.path)).toMatchObject({
    results: [{ total: 3 }],
    endedAt: expect.any(String),
  });
});

test('half a last line is dropped', async () => {
  const writer = new RunLogWriter(newPath(), 'sums', {});
  writer.trial(0, { n: 1 });
  appendFileSync(writer.path, '{"kind":"trial","row":0,"tri');
  expect(await readRunLog(writer.path)).toMatchObject({ trials: [{ n: 1 }], endedAt: null });
});

test('a kind of line that a later version added is passed over', async () => {
  const path = edited((lines) => lines.toSpliced(1, 0, '{"kind":"constructor"}', '{"kind":"budget"}'));
  expect(await readRunLog(path)).toEqual(await readRunLog(VERSION_1));
});

test('a log is never overwritten', () => {
  const path = newPath();
  writeFileSync(path, 'precious');
  expect(() => new RunLogWriter(path, 'sums', {})).toThrow(/never overwritten/);
  expect(readFileSync(path, 'utf8')).toBe('precious');
});

test.each([
  ['an empty file', () => [], /is empty/],
  ['another kind of file', (lines) => lines.slice(1), /line 1: this is not a run log/],
  ['a later version', (lines) => lines.with(0, lines[0].replace('"version":1', '"version":2')), /Upgrade/],
  ['a torn line in the middle', (lines) => lines.with(2, '{"kind":'), /line 3/],
  ['a damaged entry', (lines) => lines.with(2, '{"kind":"trial","row":-1}'), /line 3: row is damaged/],
  ['two runs in one file', (lines) => [...lines, ...lines], /a second run/],
  ['rubbish after the ending', (lines) => [...lines, '{"kind'], /line \d+/],
])('%s is refused', async (_, edit, message) => {
  const reading = readRunLog(edited(edit));
  await expect(reading).rejects.toThrow(InputError);
  await expect(reading).rejects.toThrow(message);
});
