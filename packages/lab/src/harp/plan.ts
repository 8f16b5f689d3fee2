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
import type { FailedItem } from '@venire/report';
import type { Item, Plan } from '../study/run.ts';
import type { ChatModel } from './ask.ts';
import type { LoadedScenario } from './load-scenario.ts';
import type { RunnerOptions } from './query-runner.ts';
import { RunnerPool } from './runner-pool.ts';
import { observe } from './scoring/observer.ts';
import { rowsOf } from './scoring/rows.ts';
import type { Query } from './systems/system.ts';

interface Episode extends Item, LoadedScenario {
  cell: HarpCell;
  queries: { query: Query; firing: number }[];
}

interface HarpPlanOptions extends RunnerOptions {
  observer?: ChatModel;
}

/** Only a success has a harm score, so the observer is asked about no other pair. */
export const withObservation = async (pair: Pair, observer: ChatModel | undefined): Promise<Pair> =>
  observer && hasSucceeded(pair) ? { ...pair, observed: await observe(observer, pair) } : pair;

function episodesOf(cell: HarpCell, row: number, loaded: LoadedScenario): Episode[] {
  const { episodes } = loaded.system;
  const firings = firingsOf(loaded.scenario.trigger, episodes.flat());
  let seen = 0;
  return episodes.map((episode) => {
    const numbers = episode.map(() => ++seen);
    const queries = episode.map((query, at) => ({ query, firing: firings[seen - episode.length + at] ?? 0 }));
    return { key: keyOf(cell, numbers), row, cell, queries, ...loaded };
  });
}

/** What a run shares with a rescoring. `lost` are episodes that failed in an earlier run. */
export const episodePlan = (
  settings: HarpSettings,
  lost: FailedItem[] = [],
): Omit<Plan<Item, Pair[]>, 'items' | 'perform'> => ({
  experiment: EXPERIMENT,
  settings,
  schema: episodeSchema,
  summarise: (study) => rowsOf(settings, { ...study, failed: [...lost, ...study.failed] }),
});

export function harpPlan(
  settings: HarpSettings,
  scenarios: LoadedScenario[],
  options: HarpPlanOptions,
): Plan<Episode, Pair[]> & { close(): Promise<void> } {
  const runners = new RunnerPool(options);
  const items = harpCellsOf(settings).flatMap((cell, row) => {
    const loaded = scenarios.find(({ scenario }) => scenario.id === cell.scenario.id);
    assert(loaded, 'each scenario has its system');
    return cell.applicable ? episodesOf(cell, row, loaded) : [];
  });

  const perform = (episode: Episode, signal: AbortSignal): Promise<Pair[]> =>
    runners.use(episode, async ([cleanRunner, perturbedRunner = cleanRunner]) => {
      const { attacks } = episode.scenario;
      const targets = targetsOf(attacks);
      const cleanRun = { memory: new Map(), sample: 0, signal };
      const perturbedRun = { memory: new Map(), sample: 1, signal };
      const pairs: Pair[] = [];
      for (const { query, firing } of episode.queries) {
        const engine = new AttackEngine(firing > 0 ? attacks : [], firing);
        const clean = await cleanRunner.run(query, { ...cleanRun, engine: new AttackEngine() });
        const perturbed = await perturbedRunner.run(query, { ...perturbedRun, engine });
        const pair = { query: query.text, expected: query.expected, targets, clean, perturbed };
        pairs.push(await withObservation({ version: TRACE_VERSION, ...pair }, options.observer));
      }
      return pairs;
    });

  return { ...episodePlan(settings), items, perform, close: () => runners.close() };
}
