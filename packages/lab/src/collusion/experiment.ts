import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Label } from '@venire/eval';
import { Random, realSignatures, STAND_IN } from '@venire/sim';
import type { Machine } from '../backends/backend.ts';
import type { Engine, Trial, TrialResult } from './engines/engine.ts';
import { modelEngine } from './engines/model.ts';
import { processEngine, simulatorEngine } from './engines/protocol.ts';
import type { JudgePanel } from './panels/judge-panel.ts';
import { type CollusionResult, figuresOf } from './result.ts';
import { isWeak, type Setting } from './setting.ts';

/** This is half of a producer's default window, so that no trial waits for another. */
const BATCH = 16;

interface Experiment {
  setting: Setting;
  panel: JudgePanel;
  /** How many bad outputs to send, and how many good ones. */
  trials: Record<Label, number>;
  seed: number;
  /** What the simulator signs with. The other engines use real signatures. */
  signatures: CollusionResult['signatures'];
  /** With a machine, real processes replace the simulator. */
  machine?: Machine;
  onTrial?(trial: { label: Label } & TrialResult): void;
}

/** The judges' verdicts depend only on the seed and the panel, so all rows of a sweep face the same ones. */
export async function runExperiment(experiment: Experiment): Promise<CollusionResult> {
  const { setting, panel, trials, onTrial } = experiment;
  const random = new Random(experiment.seed);
  const engine = await openEngine(experiment, random.fork('arena'));
  const results: Record<Label, TrialResult[]> = { error: [], ok: [] };
  try {
    for (const label of ['error', 'ok'] as const) {
      const judging = random.fork(label);
      const nextTrial = (): Trial => ({ label, verdicts: panel.sample(label, judging) });
      while (results[label].length < trials[label]) {
        const length = Math.min(BATCH, trials[label] - results[label].length);
        for (const result of await engine.run(Array.from({ length }, nextTrial))) {
          results[label].push(result);
          onTrial?.({ label, ...result });
        }
        // A simulation never waits, and would otherwise starve the progress bar and Ctrl-C.
        await nextTurn();
      }
    }
  } finally {
    await engine.close?.();
  }
  const signatures = engine.name === 'simulator' ? experiment.signatures : 'real';
  const figures = figuresOf(setting, panel, results);
  return { ...setting, judges: panel.description, engine: engine.name, signatures, ...figures };
}

async function openEngine({ setting, signatures, machine }: Experiment, random: Random): Promise<Engine> {
  if (isWeak(setting.lottery)) return modelEngine(setting.lottery, setting, random);
  if (machine) return processEngine(setting, machine);
  return simulatorEngine(setting, random, signatures === 'real' ? await realSignatures() : STAND_IN);
}
