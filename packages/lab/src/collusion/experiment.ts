import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Label } from '@venire/eval';
import { Random } from '@venire/sim';
import type { Arena, Fate, Trial } from './arenas/arena.ts';
import type { JudgePanel } from './panels/judge-panel.ts';
import { type CollusionResult, resultOf } from './result.ts';
import type { Setting } from './setting.ts';

/** Half of a producer's default window, so that no trial waits for another. */
const BATCH = 16;

export interface Experiment {
  setting: Setting;
  bench: JudgePanel;
  /** How many bad outputs to send, and how many good ones. */
  trials: Record<Label, number>;
  seed: number;
  openArena(setting: Setting, random: Random): Promise<Arena>;
  onTrial?(trial: { label: Label } & Fate): void;
}

/** The judges' verdicts depend on the seed and the bench alone, so rows of a sweep face the same ones. */
export async function runExperiment(experiment: Experiment): Promise<CollusionResult> {
  const { setting, bench, trials, onTrial } = experiment;
  const random = new Random(experiment.seed);
  const arena = await experiment.openArena(setting, random.fork('arena'));
  const fates: Record<Label, Fate[]> = { error: [], ok: [] };
  try {
    for (const label of ['error', 'ok'] as const) {
      const luck = random.fork(label);
      const nextTrial = (): Trial => ({ label, script: bench.hear(label, luck) });
      while (fates[label].length < trials[label]) {
        const length = Math.min(BATCH, trials[label] - fates[label].length);
        for (const fate of await arena.play(Array.from({ length }, nextTrial))) {
          fates[label].push(fate);
          onTrial?.({ label, ...fate });
        }
        // A simulation never waits, and would otherwise starve the progress bar and Ctrl-C.
        await nextTurn();
      }
    }
  } finally {
    await arena.close?.();
  }
  return resultOf(setting, bench, arena, fates);
}
