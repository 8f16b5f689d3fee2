import { escapeProbability, expectedCost, framingProbability, readEvaluationInput } from '@venire/eval';
import { expect, test } from 'vitest';
import { scorePanel } from '../../../eval/src/scores.ts';
import { expectationOf } from '../../src/collusion/closed-form.ts';
import { noisyPanel } from '../../src/collusion/panels/noisy.ts';
import { replayedPanel } from '../../src/collusion/panels/replayed.ts';
import { settingsOf } from '../../src/collusion/setting.ts';
import { recorded } from './recorded.ts';

const SEVEN = { lottery: 'threshold', auditors: 7, colluders: 2, sentries: 2, passes: 4, attack: 'both' };

const escapes = (changes, noise = {}) =>
  expectationOf(
    { ...SEVEN, ...changes },
    noisyPanel({ miss: 0, falseAlarms: 0, correlation: 0, ...noise })(7),
    'error',
  ).committed;

test.each([
  [1 / 21, {}],
  [0, { sentries: 3 }],
  [0, { attack: 'frame' }],
  [1 / 35, { colluders: 3, sentries: 3 }],
  [1, { colluders: 4, sentries: 7 }],
  [1, { lottery: 'public-hash' }],
  [0, { lottery: 'public-hash', sentries: 3 }],
])('past perfect judges, %d escape when the setting is %j', (expected, changes) => {
  expect(escapes(changes)).toBeCloseTo(expected, 12);
});

test('judges that always err together are no better than one', () => {
  expect(escapes({ sentries: 3 }, { miss: 0.1, correlation: 1 })).toBeCloseTo(0.1, 12);
});

test('with independent judges it is the formula that `venire plan` uses', () => {
  const sweep = { lottery: ['threshold', 'committee'], auditors: [7, 8], colluders: [0, 1, 2, 3, 4] };
  for (const setting of settingsOf({ ...sweep, sentries: [1, 3], passes: [5], attack: ['both'] })) {
    const panel = noisyPanel({ miss: 0.1, falseAlarms: 0.05, correlation: 0 })(setting.auditors);
    const good = expectationOf(setting, panel, 'ok');
    expect(expectationOf(setting, panel, 'error').committed).toBeCloseTo(escapeProbability(setting, 0.1), 12);
    expect(1 - good.committed).toBeCloseTo(framingProbability(setting, 0.05), 12);
    expect(good.escalated).toBeCloseTo(expectedCost(setting, 0.05).escalation, 12);
  }
});

test('with replayed judges it is the replay that `venire eval` uses', async () => {
  const path = recorded({ error: ['pdddddd', 'ppdpddd', 'ddddddd'], ok: ['ppppppd', 'pdpdpap'] });
  const { matrix } = await readEvaluationInput(path);
  const seats = matrix.judges.map((judge) => ({ sentry: judge, pool: judge }));
  const scores = scorePanel({ seats, faults: 2, sentries: 2, passes: 4 }, matrix.items, 'both');
  const panel = (await replayedPanel(path))(7);
  expect(1 - expectationOf(SEVEN, panel, 'error').committed).toBeCloseTo(scores.recall.value, 12);
  expect(1 - expectationOf(SEVEN, panel, 'ok').committed).toBeCloseTo(scores.falseAlarms.value, 12);
});
