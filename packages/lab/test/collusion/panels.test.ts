import { Random } from '@venire/sim';
import { mean, sum } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { publicData } from '../../../../test/support/public-data.ts';
import { noisyPanel } from '../../src/collusion/panels/noisy.ts';
import { replayedPanel } from '../../src/collusion/panels/replayed.ts';
import { recorded } from './recorded.ts';

function samples(panel, label) {
  const random = new Random(1);
  return Array.from({ length: 20_000 }, () => panel.sample(label, random));
}

/** The largest gap between what `splits` promises of three auditors and what `sample` gives. */
function gap(panel, label) {
  const passes = (verdicts) => verdicts.slice(-3).filter((verdict) => verdict === 'pass').length;
  const heard = samples(panel, label).map(({ sentry, pool }) => `${passes(sentry)} ${passes(pool)}`);
  const splits = panel.splits(label, 3);
  const promised = (key) =>
    sum(splits.map(({ sentry, pool, chance }) => (`${sentry} ${pool}` === key ? chance : 0)));
  const seen = (key) => mean(heard.map((other) => Number(other === key)));
  return Math.max(...[...new Set(heard)].map((key) => Math.abs(promised(key) - seen(key))));
}

describe('noisy judges', () => {
  test.each([0, 0.4, 1])(
    'keep their error rate at a correlation of %d, and have that correlation',
    (correlation) => {
      const panel = noisyPanel({ miss: 0.3, falseAlarms: 0.1, correlation })(7);
      const misses = samples(panel, 'error').map(({ pool }) =>
        pool.map((verdict) => Number(verdict === 'pass')),
      );
      const both = mean(misses.map(([first, second]) => first * second));
      expect(mean(misses.flat())).toBeCloseTo(0.3, 1);
      expect((both - 0.3 ** 2) / (0.3 * 0.7)).toBeCloseTo(correlation, 1);
      expect(gap(panel, 'ok')).toBeLessThan(0.02);
    },
  );
});

describe('replayed judges', () => {
  const VERDICTS = { error: ['pdd', 'ppd', 'pda'], ok: ['ppp', 'dpp'] };

  test('are seated best first, and again when there are too few', async () => {
    const make = await replayedPanel(recorded({ error: ['pdd', 'ppd'], ok: ['ppp'] }));
    expect(make(4).description).toMatchObject({
      panel: ['j2', 'j1', 'j0', 'j2'],
      items: { error: 2, ok: 1 },
    });
  });

  test('say what was recorded, as often as the closed form expects', async () => {
    const panel = (await replayedPanel(recorded(VERDICTS), ['j0', 'j1', 'j2']))(6);
    const said = new Set(
      samples(panel, 'error').map(({ pool }) =>
        pool
          .map(([first]) => first)
          .sort()
          .join(''),
      ),
    );
    expect(said).toEqual(new Set(['ddddpp', 'ddpppp', 'aaddpp']));
    expect(gap(panel, 'error')).toBeLessThan(0.02);
  });

  test('need both labels, and known names', async () => {
    await expect(replayedPanel(recorded({ ok: ['pp'] }))).rejects.toThrow(/no line labelled "error"/);
    await expect(replayedPanel(recorded(VERDICTS), ['j9'])).rejects.toThrow(/no judge "j9".*j0, j1, j2/);
  });

  test("load real models' verdicts", async ({ skip }) => {
    const verdicts = publicData('judges/realmistake.jsonl.gz', skip);
    const panel = (await replayedPanel(verdicts))(7);
    expect(panel.description.items).toEqual({ error: 649, ok: 251 });
    expect(sum(panel.splits('error', 5).map(({ chance }) => chance))).toBeCloseTo(1, 9);
  });
});
