import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '@venire/protocol';
import { afterAll, expect, test } from 'vitest';
import { loadTask } from '../../src/tasks/load.ts';

const dir = mkdtempSync(join(tmpdir(), 'venire-tasks-'));
afterAll(() => rmSync(dir, { recursive: true }));

const fixture = (name) => join(import.meta.dirname, 'fixtures', name);
const load = (name, options) => loadTask(name.split('.')[0], { file: fixture(name), ...options });
const scores = (task, answerOf) =>
  Promise.all(task.items.map((item, at) => task.score(item, answerOf(item, at))));

let files = 0;
function saved(text, ending = '') {
  const path = join(dir, `${++files}${ending}`);
  writeFileSync(path, text);
  return path;
}
const edited = (name, edit) => saved(edit(readFileSync(fixture(name), 'utf8')));

test.each([
  ['gsm8k.jsonl', 'maths', 'accuracy', ['$1250', '-3'], ['1.25', '3']],
  ['ciar.json', 'maths', 'accuracy', ['6/8', '4 cuts'], ['50%', '5']],
  ['llmbar.json', 'evaluation', 'agreement', ['1', '2'], ['2', 'tie']],
  ['faireval', 'evaluation', 'agreement', ['2', 'tie'], ['1', '2']],
  ['custom.jsonl', 'custom', 'accuracy', ['BOGOTA.', '5/2', '3:30'], ['not Bogota', '2', '1:10']],
])('%s tells right answers from wrong', async (name, kind, metric, right, wrong) => {
  const task = await load(name);
  expect(task).toMatchObject({ kind, metric });
  expect(await scores(task, (_, at) => `Answer: ${right[at]}`)).toEqual(right.map(() => 1));
  expect(await scores(task, (_, at) => `Answer: ${wrong[at]}`)).toEqual(wrong.map(() => 0));
  expect(await scores(task, ({ statement }) => statement)).toEqual(wrong.map(() => 0));
});

test("FairEval's answers are joined to questions by id, not by line", async () => {
  const [{ statement }] = (await load('faireval')).items;
  expect(statement).toMatch(/ice slippery.*<response-1>\nIt is cold.*<response-2>\nIts surface/s);
});

test('a HumanEval answer follows its prompt, and the tests are called on it', async () => {
  const programs = [];
  const python = async (program) => ({ passed: programs.push(program) > 0, output: '' });
  const task = await load('humaneval.jsonl', { python, limit: 1 });
  const reply = '```python\nfrom __future__ import annotations\ndef double(x): return x + x\n```';
  expect([await scores(task, () => reply), await scores(task, () => '')]).toEqual([[1], [0]]);
  expect(programs).toEqual([
    {
      code: expect.stringMatching(/^from __future__.*Twice x.*x \+ x$/s),
      tests: expect.stringMatching(/\ncheck\(double\)\n$/),
    },
  ]);
});

test('the digest follows the items, not the form of the file', async () => {
  const digestOf = async (edit) =>
    (await load('commonmt.csv', { file: edited('commonmt.csv', edit) })).digest;
  const { digest } = await load('commonmt.csv');
  const asSpreadsheet = (text) =>
    `\ufeffIdioms;;\n;;\n${text.replace(/,(?! )/g, ';')};;\n`.replaceAll('\n', '\r\n');
  expect(await digestOf(asSpreadsheet)).toBe(digest);
  expect(await digestOf((text) => text.replace('fired', 'sacked'))).not.toBe(digest);
});

test('an outside scorer replaces chrF, and gives the metric its name', async () => {
  const module = (body) =>
    saved(`export const metric = 'own'; export default async (it) => ${body};`, '.mjs');
  const scorer = module(`it.source === '老板炒了他。' && it.reference.includes(it.answer) ? 0.25 : NaN`);
  const task = await load('commonmt.csv', { scorer });
  expect(task.metric).toBe('own');
  expect(await task.score(task.items[0], 'Answer: fired him')).toBe(0.25);
  await expect(task.score(task.items[1], 'Answer: no')).rejects.toThrow(/gave NaN/);
  await expect(load('ciar.json', { scorer })).rejects.toThrow(/scored by accuracy/);
  await expect(load('commonmt.csv', { scorer: saved('', '.mjs') })).rejects.toThrow(/must export/);
});

test.each([
  ['gsm8k.jsonl', (text) => text.slice(0, -9), /line 2: /],
  ['gsm8k.jsonl', (text) => text.replace('#### -3', ''), /line 2: answer must end with "####"/],
  ['gsm8k.jsonl', () => '\n', /holds no items/],
  ['ciar.json', (text) => text.replace('"4"', '"a few"'), /line 3: the answer "a few" is not a number/],
  ['ciar.json', (text) => text.replace('["4"]', '[]'), /line 3: answer is empty/],
  ['ciar.json', (text) => text.split('\n').slice(0, 2).join('\n'), /line \d: /],
  ['llmbar.json', (text) => text.replace('"label": 2', '"label": 0'), /line 3: label must be 1 or 2/],
  ['humaneval.jsonl', (text) => text.replace('"test"', '"tests"'), /line 1: test is missing/],
  ['humaneval.jsonl', (text) => text.replace('Own/1', 'Own/0'), /line 2: the id "Own\/0" is taken/],
  ['commonmt.csv', (text) => text.replace('_correct', ''), /no header with the columns/],
  ['commonmt.csv', (text) => text.replaceAll('"', ''), /line 3: it has 5 cells under 3 headings/],
  ['commonmt.csv', (text) => text.replace('nothing."\n', '\n'), /not valid CSV/],
  ['custom.jsonl', (text) => text.replace('"answer": 2.5', '"tests": "pass"'), /line 2: .*one metric/],
  ['custom.jsonl', (text) => text.replace('"answer": 2.5', '"result": 2.5'), /line 2: .*exactly one of/],
])('a malformed %s is refused (%#)', async (name, edit, message) => {
  const file = edited(name, edit);
  const error = await load(name, { file }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(error.message).toContain(file);
});

test.each([
  ['review/review_gpt35_vicuna-13b_human.txt', 'TIE\n', /1 labels for 2 questions/],
  ['review/review_gpt35_vicuna-13b_human.txt', 'TIE\nBOTH\n', /line 2: a label must be one of/],
  ['answer/answer_gpt35.jsonl', '{"question_id":1,"text":""}', /question 2 must have exactly one answer/],
])('FairEval with %s as %j is refused', async (name, text, message) => {
  const file = join(dir, String(++files));
  cpSync(fixture('faireval'), file, { recursive: true });
  writeFileSync(join(file, name), text);
  await expect(loadTask('faireval', { file })).rejects.toThrow(message);
});
