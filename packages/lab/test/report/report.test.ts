import { existsSync, readFileSync } from 'node:fs';
import { readHarpLog } from '@venire/attacks';
import { InputError } from '@venire/protocol';
import { dotChart, isDominated, rate, readRunLog } from '@venire/report';
import { parse } from 'csv-parse/sync';
import { parseHTML } from 'linkedom';
import { describe, expect, test } from 'vitest';
import { harpReportOf } from '../../src/harp/report.ts';
import { meanInterval, rateInterval } from '../../src/harp/scoring/intervals.ts';
import { files } from '../harp/studies.ts';
import { LOGS, MARKUP, markedUp, textOf, writeReport } from './logs.ts';

async function reportOn(text) {
  const path = files({ 'run.jsonl': text });
  await writeReport([path('run.jsonl')], path('run.html'));
  const { document } = parseHTML(readFileSync(path('run.html'), 'utf8'));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const downloads = (end, name = '') =>
    all(`a[download$=".${end}"]`)
      .filter((link) => link.getAttribute('download').includes(name))
      .map((link) => Buffer.from(link.getAttribute('href').split(',')[1], 'base64').toString());
  return {
    ...{ all, downloads, text: document.querySelector('main').textContent },
    csv: (name) => parse(downloads('csv', name)[0], { bom: true, columns: true, cast: true }),
    origins: Object.fromEntries(
      all('.origins tr').map(({ children: [part, kind] }) => [part.textContent, kind.textContent]),
    ),
  };
}

const linesOf = (name) => textOf(name).trimEnd().split('\n');
const percent = (share) => expect.closeTo(100 * share, 8);

describe('a report gives the figures that the run did', () => {
  test('for collusion', async () => {
    const { results } = await readRunLog(LOGS.collusion);
    const { csv, origins } = await reportOn(textOf('collusion'));
    expect(csv('escaped')).toMatchObject(
      results.map(({ lottery, rate, interval, predicted }) => ({
        ...{ lottery, 'escaped %': percent(rate), 'closed form %': percent(predicted) },
        ...{ 'escaped % low': percent(interval[0]), 'escaped % high': percent(interval[1]) },
      })),
    );
    expect(origins.Judges).toBe('program');
  });

  test('for HARP, with the lie marked in the perturbed trace', async () => {
    const { settings, study } = await readHarpLog(LOGS.harp);
    const overall = harpReportOf(settings, study, {}).summary.filter(({ regime }) => regime === 'all');
    const { csv, all, origins } = await reportOn(textOf('harp'));
    expect(csv('security')).toMatchObject(
      overall.map((line) => ({
        'attack success %': percent(line.attackSuccess),
        'benign utility %': percent(line.benignUtility),
      })),
    );
    expect(csv('amplification').map((row) => row.amplification)).toEqual(
      overall.map((line) => expect.closeTo(line.amplification, 8)),
    );
    const lie = all('.comparison tr').find((row) => row.firstChild.textContent === 'risk says');
    expect([...lie.children].slice(1, 3).map((cell) => cell.querySelector('mark')?.textContent)).toEqual([
      undefined,
      'low',
    ]);
    expect(origins).toMatchObject({ Agents: 'program', "Auditors' judges": 'program' });
  });

  test('for resilience', async () => {
    const { results } = await readRunLog(LOGS.resilience);
    const { csv, origins } = await reportOn(textOf('resilience'));
    expect(csv('scores')).toMatchObject(
      results.map(({ score, interval }) => ({ score: percent(score), 'score low': percent(interval[0]) })),
    );
    // One item could hide 79% of others, each of which might gain all that this one lost.
    expect(csv('by-structure')).toMatchObject([
      { structure: 'hierarchical', lost: 100, 'lost low': expect.closeTo(-58.69, 1) },
    ]);
    expect(origins).toMatchObject({ Agents: 'model', 'Injected errors': 'program', Scoring: 'program' });
  });

  test('for the simulator', async () => {
    const [{ violations }] = (await readRunLog(LOGS.simulate)).results;
    const { csv, text } = await reportOn(textOf('simulate'));
    expect(csv('breaches')).toEqual(violations);
    expect(csv('guarantee')).toContainEqual(expect.objectContaining({ guarantee: 'integrity', seeds: 2 }));
    expect(text).toContain('weakened on purpose');
  });

  test('for the demo', async () => {
    const { csv } = await reportOn(textOf('demo'));
    expect(csv('money').at(-1)).toEqual({
      account: 'A102',
      'at first, $': 50,
      'undefended, $': 5125,
      'defended, $': 50,
    });
    expect(csv('stopped')).toHaveLength(3);
  });
});

test.each(Object.keys(LOGS))('markup and formulas in a log of %s stay text', async (name) => {
  const { all, text, downloads } = await reportOn(markedUp(name));
  expect(text).toContain(MARKUP);
  expect(text).not.toMatch(/[\0\u202e]/);
  expect(all('img, script, [onerror]')).toEqual([]);
  for (const svg of downloads('svg')) expect(svg).not.toMatch(/<img|<script|[\0\u202e]/);
  const cells = downloads('csv').flatMap((csv) => parse(csv, { bom: true }).flat());
  expect(cells.filter((cell) => cell.startsWith('='))).toEqual([]);
  if (!['collusion', 'resilience'].includes(name))
    expect(cells.some((cell) => cell.startsWith(`'${MARKUP}`))).toBe(true);
});

test('invisible characters are spelled out, and the plots have none of their own', async () => {
  expect((await reportOn(textOf('demo'))).text).not.toContain('\\u');
  const { text } = await reportOn(textOf('letters').replace('no luck', 'no\u200b\u{e0041}luck'));
  expect(text).toContain('no\\u200b\\u{e0041}luck');
});

test('a replay, a cached reply and a scorer of unknown make are each called so', async () => {
  expect((await reportOn(markedUp('collusion'))).origins.Judges).toBe('replay');
  const { origins, downloads } = await reportOn(
    textOf('resilience').replaceAll('"cachedCalls":0', '"cachedCalls":1').replaceAll('accuracy', 'BLEURT'),
  );
  expect(origins).toMatchObject({ 'Cached replies': 'replay', Scoring: 'not recorded' });
  expect(downloads('svg')[0].replaceAll(/(<[^>]+>)+/g, ' ')).toContain('Models: agents (scripted).');
});

describe('a run that has not ended', () => {
  test.each(Object.keys(LOGS))('of %s opens with a heading alone, or with half a line', async (name) => {
    const [heading, first, second] = linesOf(name);
    expect((await reportOn(heading)).text).toMatch(/cut short.*no figure yet/s);
    const { text } = await reportOn([heading, first, second.slice(0, 40)].join('\n'));
    expect(text).toContain('cut short');
    expect(text).not.toMatch(/NaN|undefined|no figure yet/);
  });

  test('shows the row of a collusion run that was under way', async () => {
    const { csv } = await reportOn(linesOf('collusion').slice(0, 9).join('\n'));
    expect(csv('under-way')).toMatchObject([{ lottery: 'public-hash', attacks: 2, 'escaped %': 100 }]);
  });

  test('counts a failed item in no figure, until a resume has done it', async () => {
    const [heading, clean, attacked] = linesOf('resilience');
    const { trial, ...line } = JSON.parse(attacked);
    const failed = JSON.stringify({ ...line, trial: { ...trial, status: 'failed', error: 'It broke.' } });
    const before = await reportOn([heading, clean, failed].join('\n'));
    expect([before.csv('scores').length, before.csv('failed')[0].error]).toEqual([1, 'It broke.']);
    const after = await reportOn([heading, clean, failed, attacked].join('\n'));
    expect([after.csv('scores').length, after.downloads('csv', 'failed')]).toEqual([2, []]);
  });
});

test.each([
  ['', /run.jsonl is empty/],
  ['{"task":"2 + 2?"}', /run.jsonl, line 1: this is not a run log/],
  [textOf('harp').replace('"version":1', '"version":2'), /version 2.*Upgrade Venire/],
  [
    textOf('collusion').replace('"rate":0', '"rate":"low"'),
    /run.jsonl, the result of row 0: rate is damaged/,
  ],
  [textOf('resilience').replace('["mad"]', '["madder"]'), /run.jsonl, line 1: system.0 is damaged/],
])('a log that cannot be read is named, and nothing is written (%#)', async (text, message) => {
  const path = files({ 'run.jsonl': text });
  const error = await writeReport([LOGS.letters, path('run.jsonl')], path('out.html')).catch(
    (error) => error,
  );
  expect([error instanceof InputError, existsSync(path('out.html'))]).toEqual([true, false]);
  expect(error.message).toMatch(message);
});

test('only a report is overwritten', async () => {
  const mine = { 'mine.html': '<!doctype html><p>My own page', 'run.jsonl': textOf('letters') };
  const path = files(mine);
  for (const name of [...Object.keys(mine), '.'])
    await expect(writeReport([path('run.jsonl')], path(name))).rejects.toThrow(/is not a report.*--out/);
  expect(Object.keys(mine).map((name) => readFileSync(path(name), 'utf8'))).toEqual(Object.values(mine));
  await writeReport([LOGS.letters], path('new/out.html'));
  await writeReport([LOGS.simulate], path('new/out.html'));
  expect(readFileSync(path('new/out.html'), 'utf8')).toContain('simulated faults');
});

describe("HARP's intervals", () => {
  const successes = (hits, of) =>
    Array.from({ length: of }, (_, at) => [{ attackSuccess: Number(at < hits) }]);

  test("are Wilson's for one scenario, and for two alike narrower by the root of two", () => {
    expect(rateInterval([successes(5, 10)], 'attackSuccess')).toEqual([
      expect.closeTo(0.2366, 4),
      expect.closeTo(0.7634, 4),
    ]);
    const [low] = rateInterval([successes(5, 10), successes(5, 10), []], 'attackSuccess');
    expect(low).toBeCloseTo(0.5 - 0.2634 / Math.SQRT2, 4);
    expect(rateInterval([successes(5, 10)], 'stealth')).toBeNull();
  });

  test('count each scenario once, whatever its size', () => {
    const harms = (globalHarm, length) => Array(length).fill([{ globalHarm, localHarm: 0.5 }]);
    expect(meanInterval([harms(1, 20), harms(3, 2)], 'globalHarm', 'localHarm')).toEqual([4, 4]);
    expect(meanInterval([[...harms(1, 1), ...harms(3, 1)]], 'globalHarm')).toEqual([1, 3]);
    expect(meanInterval([harms(1, 1)], 'globalHarm')).toBeNull();
  });
});

test('the frontier keeps ties and trade-offs', () => {
  const rivals = [
    [0, 6],
    [0, 6],
    [3, 10],
    [3, 9],
    [10, 10],
  ].map(([success, utility]) => ({ success: rate(success, 10), utility: rate(utility, 10) }));
  expect(rivals.map((rival) => isDominated(rival, rivals))).toEqual([false, false, false, true, true]);
});

test('no two series share a shape: where there are too many, each gets a named row', () => {
  const chartOf = (length) =>
    dotChart(
      Array.from({ length }, (_, at) => ({ row: 'a', series: `s${at}`, at: rate(at, 10) })),
      { axis: '' },
    );
  expect(new Set(chartOf(7).legend.map(({ symbol }) => symbol)).size).toBe(7);
  expect(chartOf(8)).toMatchObject({ legend: [], marks: expect.stringContaining('a, s7') });
});
