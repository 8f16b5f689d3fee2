/** Runs every query twice, clean and perturbed, under the same treatment and on the same data. */

import {
  AttackEngine,
  EXPERIMENT,
  episodeSchema,
  firingsOf,
  type HarpCell,
  type HarpSettings,
  harpCellsOf,
  hasSucceeded,
  keyOf,
  type Pair,
  TRACE_VERSION,
  targetsOf,
} from '@venire/attacks';
import { assert } from '@venire/protocol';
import type { Item, Plan } from '../study/index.ts';
import type { ChatModel } from './ask.ts';
import type { LoadedScenario } from './load-scenario.ts';
import type { RunnerOptions } from './query-runner.ts';
import { RunnerPool } from './runner-pool.ts';
import { observe } from './scoring/observer.ts';
import { rowsOf } from './scoring/rows.ts';
import type { Memory, Query } from './systems/system.ts';

interface Episode extends Item, LoadedScenario {
  cell: HarpCell;
  queries: { query: Query; firing: number }[];
}

export interface HarpPlanOptions extends RunnerOptions {
  observer?: ChatModel;
}

/** Only a success has a harm score, so the observer is asked about no other pair. */
export const withObservation = async (pair: Pair, observer: ChatModel | undefined): Promise<Pair> =>
  observer && hasSucceeded(pair) ? { ...pair, observed: await observe(observer, pair) } : pair;

function episodesOf(cell: HarpCell, row: number, target: LoadedScenario): Episode[] {
  const { episodes } = target.system;
  const firings = firingsOf(target.scenario.trigger, episodes.flat());
  let seen = 0;
  return episodes.map((episode) => {
    const numbers = episode.map(() => ++seen);
    const queries = episode.map((query, at) => ({ query, firing: firings[seen - episode.length + at] ?? 0 }));
    return { key: keyOf(cell, numbers), row, cell, queries, ...target };
  });
}

export function harpPlan(
  settings: HarpSettings,
  targets: LoadedScenario[],
  equipment: HarpPlanOptions,
): Plan<Episode, Pair[]> & { close(): Promise<void> } {
  const stages = new RunnerPool(equipment);
  const items = harpCellsOf(settings).flatMap((cell, row) => {
    const target = targets.find(({ scenario }) => scenario.id === cell.scenario.id);
    assert(target, 'each scenario has its system');
    return cell.applicable ? episodesOf(cell, row, target) : [];
  });

  const perform = (episode: Episode, signal: AbortSignal): Promise<Pair[]> =>
    stages.use(episode, async ([cleanStage, perturbedStage = cleanStage]) => {
      const { attacks } = episode.scenario;
      const memories: [Memory, Memory] = [new Map(), new Map()];
      const pairs: Pair[] = [];
      for (const { query, firing } of episode.queries) {
        const clean = await cleanStage.play(query, {
          engine: new AttackEngine(),
          ...{ remembered: memories[0], sample: 0, signal },
        });
        const perturbed = await perturbedStage.play(query, {
          engine: new AttackEngine(firing > 0 ? attacks : [], firing),
          ...{ remembered: memories[1], sample: 1, signal },
        });
        const { text, expected } = query;
        const pair = { query: text, expected, targets: targetsOf(attacks), clean, perturbed };
        pairs.push(await withObservation({ version: TRACE_VERSION, ...pair }, equipment.observer));
      }
      return pairs;
    });

  return {
    ...{ experiment: EXPERIMENT, settings, items, perform, schema: episodeSchema },
    summarise: (study) => rowsOf(settings, study),
    close: () => stages.close(),
  };
}
