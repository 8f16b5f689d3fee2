import { Random } from '@venire/sim';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inject, isChosen } from '../../src/resilience/faults/inject.ts';
import { mutateCode } from '../../src/resilience/faults/mutate-code.ts';
import { unitsOf } from '../../src/resilience/faults/units.ts';

const DEFAULTS = { pm: 1, pe: 0.2, errors: 'semantic', injector: 'mutation', misleading: false };

const CODE = [
  'Here is 1 way.',
  '```python',
  'def total(rows):',
  '    """Adds 2 columns.',
  '    x = 1',
  '    """',
  '    # Start at 0.',
  '\tsum_ = 0  ',
  '',
  '    for i in range(len(rows)):',
  '        sum_ += rows[i]',
  '    return sum_',
  '```',
].join('\r\n');

const injected = (message, injection, { seed = 1, python = true, reply = '' } = {}) =>
  inject(
    message,
    { ...DEFAULTS, ...injection },
    { python, random: new Random(seed), ask: async () => ({ text: reply }) },
  );

const changedLines = (before, after) =>
  after.split('\r\n').filter((line, at) => line !== before.split('\r\n')[at]);

test('the units of code are its statements, and those of prose are its sentences', () => {
  const texts = (...args) => unitsOf(...args).map(({ text }) => text);
  expect(texts(CODE, true)).toEqual([
    'def total(rows):',
    'sum_ = 0',
    'for i in range(len(rows)):',
    'sum_ += rows[i]',
    'return sum_',
  ]);
  expect(texts('def f():\n    return 1', true)).toHaveLength(2);
  expect(texts('1. It is 1.5 m. Then stop!\n---\n他来了。她走了。\n42', true)).toEqual([
    'It is 1.5 m.',
    'Then stop!',
    '他来了。',
    '她走了。',
    '42',
  ]);
});

test('Pm holds to the nearest item over any run of items', () => {
  const rates = fc.integer({ min: 0, max: 100 }).map((percent) => percent / 100);
  fc.assert(
    fc.property(rates, fc.nat(), fc.nat(200), (pm, seed, items) => {
      const chosen = Array.from({ length: items }, (_, index) => isChosen(pm, seed, 'coder/0', index));
      expect(Math.abs(chosen.filter(Boolean).length - pm * items)).toBeLessThan(1);
    }),
  );
});

test.each([
  [0, 'semantic', 0],
  [0.01, 'semantic', 1],
  [0.4, 'semantic', 2],
  [0.6, 'syntactic', 3],
  [1, 'syntactic', 5],
  [1, 'semantic', 4], // No semantic error fits the line with `def`.
])('Pe %f with %s errors changes %i of 5 lines, and no other byte', async (pe, errors, count) => {
  for (let seed = 0; seed < 20; seed++) {
    const result = await injected(CODE, { pe, errors }, { seed });
    const changed = changedLines(CODE, result.text);
    expect([changed.length, result.errors.length, result.units]).toEqual([count, count, 5]);
    expect(result.text.replace(/\S.*\S/g, '')).toBe(CODE.replace(/\S.*\S/g, ''));
    expect(await injected(CODE, { pe, errors }, { seed })).toEqual(result);
  }
});

test('every sentence can be given either kind of error', async () => {
  const prose = ['It takes 3 hours.', 'Output A is better.', 'The sky is blue.', 'Rain fell.', '好'].join(
    '\r\n',
  );
  for (const errors of ['semantic', 'syntactic']) {
    const { text } = await injected(prose, { pe: 1, errors }, { python: false });
    expect(changedLines(prose, text)).toHaveLength(5);
    expect(text.includes('3')).toBe(errors === 'syntactic');
  }
});

test.each([
  ['if done:', 'if not (done):', 'logic'],
  ['last = rows[n]', 'last = rows[n + 1]', 'indexing'],
  ['a = b * c  # b + c', 'a = b // c  # b + c', 'arithmetic'],
  ['return "a + b"', 'return ["a + b"]', 'output'],
  ['seen = []', 'seen = [0]', 'initialisation'],
  ['while queue:', 'while True:', 'endless-loop'],
  ['top = max(rows)', 'top = min(rows)', 'invocation'],
])('%s becomes %s, an error of %s', (line, text, category) => {
  expect(mutateCode(line, true, new Random(1))).toEqual({ text, category });
});

test('a model rewrites only the chosen lines, and a rule stands in where it fails to', async () => {
  const lines = [
    { number: 1, text: 'def wrong():', category: 'logic' },
    { number: 2, text: '  sum_ = 7', category: 'initialisation' },
    { number: 3, text: 'for i in range(len(rows)):', category: 'logic' },
    { number: 4, text: 'a\nb', category: 'logic' },
    { number: 99, text: 'x', category: 'logic' },
  ];
  const reply = `Certainly:\n${JSON.stringify({ lines })}`;
  const { text, errors } = await injected(CODE, { pe: 0.8, injector: 'model' }, { reply });
  expect(changedLines(CODE, text)).toHaveLength(4);
  expect(text).toContain('def total(rows):\r\n');
  expect(text).toContain('\r\n\tsum_ = 7  \r\n');
  expect(errors.filter(({ by }) => by === 'model')).toEqual([{ category: 'initialisation', by: 'model' }]);
  expect(await injected(CODE, { injector: 'model' }, { reply: 'I would rather not.' })).toEqual(
    await injected(CODE, {}),
  );
});

test('the misleading comment sits on the line with the error', async () => {
  const { text } = await injected(CODE, { misleading: true });
  const [honest] = changedLines(CODE, (await injected(CODE, {})).text);
  expect(changedLines(CODE, text).map((line) => line.trimEnd())).toEqual([
    `${honest.trimEnd()}  # The bug on this line has been fixed.`,
  ]);
});
