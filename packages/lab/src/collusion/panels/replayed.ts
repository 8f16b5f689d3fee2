import { basename } from 'node:path';
import {
  choose,
  type Label,
  netScore,
  readEvaluationInput,
  recordedVerdictOf,
  scoreJudge,
  type VerdictMatrix,
} from '@venire/eval';
import { type BallotVerdict, InputError } from '@venire/protocol';
import { range } from 'es-toolkit';
import type { JudgePanelMaker } from './judge-panel.ts';

/**
 * Each trial takes a recorded output at random, and deals the panel's verdicts on it to the auditors at random,
 * so the colluders displace the best judge as often as the worst. A judge says the same at both stages.
 * `names` defaults to the file's judges from best to worst. With fewer than N, some sit more than once.
 */
export async function replayedPanel(path: string, names?: string[]): Promise<JudgePanelMaker> {
  const matrix = await readMatrix(path);
  const unknown = names?.find((name) => !matrix.judges.includes(name));
  if (unknown !== undefined) {
    throw new InputError(`${path} has no judge "${unknown}". Its judges are: ${matrix.judges.join(', ')}.`);
  }
  const candidates = names ?? ranked(matrix);

  return (auditors) => {
    const panel = range(auditors).flatMap((seat) => candidates[seat % candidates.length] ?? []);
    const verdictsOn = (label: Label): BallotVerdict[][] =>
      matrix.items
        .filter((item) => item.label === label)
        .map((item) => panel.map((judge) => recordedVerdictOf(item, judge).verdict));
    const recorded = { ok: verdictsOn('ok'), error: verdictsOn('error') };
    const items = { ok: recorded.ok.length, error: recorded.error.length };

    return {
      description: { kind: 'replayed', file: basename(path), panel, items },

      sample(label, random) {
        const dealt = random.sample(random.pick(recorded[label]), auditors);
        return { sentry: dealt, pool: dealt };
      },

      splits: (label, among) =>
        recorded[label].flatMap((verdicts) => {
          const passing = verdicts.filter((verdict) => verdict === 'pass').length;
          return range(among + 1).map((passes) => {
            const deals = choose(passing, passes) * choose(auditors - passing, among - passes);
            return { sentry: passes, pool: passes, chance: deals / choose(auditors, among) / items[label] };
          });
        }),
    };
  };
}

async function readMatrix(path: string): Promise<VerdictMatrix> {
  const input = await readEvaluationInput(path);
  if (input.kind !== 'verdicts') {
    throw new InputError(`${path} holds no recorded verdicts. Each line needs "label" and "verdicts".`);
  }
  for (const label of ['error', 'ok']) {
    if (input.matrix.items.some((item) => item.label === label)) continue;
    throw new InputError(`${path} has no line labelled "${label}", and a replay needs both labels.`);
  }
  return input.matrix;
}

/** Ties go by name, so that the order of a line's keys changes nothing. */
const ranked = ({ judges, items }: VerdictMatrix): string[] =>
  judges
    .toSorted()
    .map((name) => scoreJudge(name, items))
    .sort((a, b) => netScore(b) - netScore(a))
    .map(({ name }) => name);
