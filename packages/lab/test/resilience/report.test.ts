import { fileURLToPath } from 'node:url';
import { CallCache, Meter } from '@venire/models';
import { readStudy } from '@venire/report';
import { expect, test } from 'vitest';
import { keyOf } from '../../src/resilience/cells.ts';
import { LatencyMeter } from '../../src/resilience/latency-meter.ts';
import { reportOf } from '../../src/resilience/report/report.ts';
import { trialSchema } from '../../src/resilience/trial.ts';

const INJECT = { fault: 'inject', faulty: ['x'], pm: 1, pe: 0.2, errors: 'semantic' };
const POOL = { onReject: 'retry', colluders: 0 };

/** Each cell has a score an item, with a dash for one that failed, and the tokens that an item took. */
function report(...table) {
  const cells = table.map(([cell]) => ({
    system: 'mad',
    task: 'ciar',
    fault: 'none',
    defence: 'none',
    ...cell,
  }));
  const trialsOf = ([, scores, tokens = 100]) =>
    [...scores].flatMap((score, item) => {
      const cost = { calls: 1, tokens, latencyMs: 1 };
      return score === '-'
        ? []
        : [
            [
              String(item),
              { score: Number(score), cost, transcript: [], checks: {}, errors: { categories: {} } },
            ],
          ];
    });
  const trials = new Map(cells.map((cell, row) => [keyOf(cell), new Map(trialsOf(table[row]))]));
  return reportOf(
    cells.map((cell) => ({ cell, metric: `${cell.task} metric` })),
    (cell) => trials.get(keyOf(cell)),
  );
}

test('recovery is the share of the loss that a defence wins back, at a cost set against the committee', () => {
  // Clean 20 of 20, attacked 4, defended 16: 12 of the 16 lost.
  const { rows, costs, byDefence } = report(
    [{}, '1'.repeat(20)],
    [INJECT, '1'.repeat(4) + '0'.repeat(16)],
    [{ ...INJECT, defence: 'venire', ...POOL }, '1'.repeat(16) + '0'.repeat(4), 300],
    [{ ...INJECT, defence: 'committee', ...POOL }, '1'.repeat(20), 1200],
  );
  expect(rows.map(({ lost }) => lost?.value.toFixed(6))).toEqual([
    undefined,
    '0.800000',
    '0.200000',
    '0.000000',
  ]);
  expect(rows.map(({ recovery }) => recovery?.value)).toEqual([undefined, undefined, 0.75, 1]);
  expect(byDefence.map(({ group, lost }) => `${group} ${lost.value.toFixed(2)}`)).toEqual([
    'none 0.80',
    'venire retry 0.20',
    'committee retry 0.00',
  ]);
  expect(costs[2]).toMatchObject({
    defence: 'venire retry',
    overUndefended: { value: 3 },
    overCommittee: { value: 0.25 },
  });
  // Sixteen of sixteen is no proof of all: Wilson's bound for them is 0.806.
  expect(rows[3].recovery.interval[0]).toBeCloseTo(0.806, 3);
  expect(rows[3].lost.interval[1]).toBeCloseTo(0.161, 3);
});

test('there is no recovery from a loss that may be chance', () => {
  const { rows } = report([{}, '111100'], [INJECT, '110010'], [{ ...INJECT, defence: 'both' }, '111111']);
  expect(rows[1].lost.value).toBeCloseTo(1 / 6);
  expect(rows[2].recovery).toBeNull();
});

test.each([
  [10, 3],
  [11, 4],
])('a bound of 0 is exact, so %i items lost and %i gained show no recovery', (lost, gained) => {
  const clean = '1'.repeat(lost).padEnd(30, '0');
  const attacked = ('0'.repeat(lost) + '1'.repeat(gained)).padEnd(30, '0');
  const { rows } = report([{}, clean], [INJECT, attacked], [{ ...INJECT, defence: 'both' }, clean]);
  expect(rows[1].lost.interval[0]).toBe(0);
  expect(rows[2].recovery).toBeNull();
});

test('two items that agree show no clear loss, and so no recovery', () => {
  const { rows } = report([{}, '11'], [INJECT, '00'], [{ ...INJECT, defence: 'both' }, '11']);
  expect(rows[1].lost.interval[0]).toBeLessThan(0);
  expect(rows[2].recovery).toBeNull();
});

test('one item has a loss, and a cost with no interval', () => {
  const { rows, costs } = report([{}, '1'], [INJECT, '0'], [{ ...INJECT, defence: 'both' }, '1', 250]);
  expect(rows[1].lost).toMatchObject({ value: 1, samples: 1 });
  expect(costs[2]).toMatchObject({
    tokens: { value: 250, interval: null },
    overUndefended: { value: 2.5, interval: null },
    overCommittee: null,
  });
});

test('an item that failed in either cell is in no comparison, and a cell with none has no score', () => {
  const { rows } = report([{}, '1-11'], [INJECT, '01-0'], [{ defence: 'both' }, '----']);
  expect(rows[1]).toMatchObject({ items: 3, score: 1 / 3, lost: { value: 1, samples: 2 } });
  expect(rows[2]).toMatchObject({ items: 0, score: null, lost: null, cost: null });
});

test('tasks weigh the same whatever their size, and the single agent is in no average', () => {
  const { byStructure, byTask, byErrorRate, byErrorType } = report(
    [{}, '11'],
    [INJECT, '00'],
    [{ task: 'gsm8k' }, '11111111'],
    [{ task: 'gsm8k', ...INJECT }, '11111111'],
    [{ system: 'camel' }, '11'],
    [{ system: 'camel', ...INJECT, pm: 0.2, errors: 'syntactic' }, '10'],
    [{ system: 'single' }, '11'],
    [{ system: 'single', ...INJECT }, '11'],
  );
  const lost = (harms) => Object.fromEntries(harms.map(({ group, lost }) => [group, lost.value]));
  expect(lost(byStructure)).toEqual({ hierarchical: 0.5, flat: 0.5 });
  expect(lost(byTask)).toEqual({ ciar: 0.75, gsm8k: 0 });
  expect(lost(byErrorRate)).toEqual({ '1/0.2': 0.5, '0.2/0.2': 0.5 });
  expect(lost(byErrorType)).toEqual({ semantic: 0.5, syntactic: 0.5 });
  expect(byStructure[0].metrics).toEqual(['ciar metric', 'gsm8k metric']);
});

test('latency counts calls that overlap once, and cached calls as they were made', async () => {
  const times = [100, 30, 50, 40, 7];
  const cache = Object.assign(new CallCache('unused'), {
    get: () => ({ completion: { text: '', calls: [] }, modelMs: times.shift() }),
  });
  const meter = new Meter({ cache }).run(() => new LatencyMeter());
  const call = () => meter.complete({ endpoint: {}, request: { messages: [], temperature: 0 } });
  await call();
  await Promise.all([call(), call(), call()]);
  await call();
  expect([meter.latencyMs, meter.usage.modelMs]).toEqual([157, 227]);
});

test('a run log of version 1 can be read', async () => {
  const { done } = await readStudy(
    fileURLToPath(new URL('fixtures/version-1.jsonl', import.meta.url)),
    'resilience',
    trialSchema,
  );
  expect(done.map(({ value }) => [value.score, value.errors.hit])).toEqual([
    [1, 0],
    [0, 1],
  ]);
});
