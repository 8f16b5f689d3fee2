import type { Experiment } from '../experiment.ts';
import { isWeak } from '../lotteries.ts';
import type { Arena } from './arena.ts';
import { modelArena } from './model.ts';
import type { Machine } from './processes.ts';
import { simulatorArena } from './simulator.ts';

export interface ArenaOptions {
  /** For the simulator. Everything else signs for real. */
  signatures: Arena['signatures'];
  /** Real processes take the simulator's place. */
  processes?: Machine;
}

export const arenaOpener =
  ({ signatures, processes }: ArenaOptions): Experiment['openArena'] =>
  async (setting, random) => {
    if (isWeak(setting.lottery)) return modelArena(setting.lottery, setting, random);
    if (processes) return (await import('./processes.ts')).processArena(setting, processes);
    return simulatorArena(setting, random, signatures);
  };
