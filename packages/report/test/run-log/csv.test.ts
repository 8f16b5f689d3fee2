import { expect, test } from 'vitest';
import { toCsv } from '../../src/run-log/csv.ts';

const cellFor = (value) => toCsv([{ a: value }]).slice('a\r\n'.length, -'\r\n'.length);

test('every leaf of any row gets a column', () => {
  const rows = [
    { name: 'a', interval: [0, 0.5] },
    { name: null, judges: { kind: 'noisy' } },
  ];
  expect(toCsv(rows)).toBe('name,interval.0,interval.1,judges.kind\r\na,0,0.5,\r\n,,,noisy\r\n');
});

test.each([
  ['say "no", twice', '"say ""no"", twice"'],
  ['two\nlines', '"two\nlines"'],
  ['a;=1+1', '"a;=1+1"'],
])('%j stays one cell', (text, cell) => expect(cellFor(text)).toBe(cell));

test.each(['=1+1', '+1', '-1', '@SUM(A1)', '  =1', '＝1'])('the formula %j stays text', (text) => {
  expect(cellFor(text)).toBe(`'${text}`);
});

test('a formula in a heading stays text, and a negative number stays a number', () => {
  expect(toCsv([{ '=1': -1.5 }])).toBe("'=1\r\n-1.5\r\n");
});
