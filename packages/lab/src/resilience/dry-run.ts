/** Estimates a study's calls and tokens. It runs the real scripts against a stub, and contacts no server. */
import { metered, tokensOf, type Usage } from '@venire/models';
import type { Task } from '../tasks/task.ts';
import type { Cell } from './cells.ts';
import { Experiment, type ResilienceDesign } from './experiment.ts';
import type { StubModel } from './latency-meter.ts';
import { checkedCells } from './study.ts';

/** At the low end, agents agree at once in few words. At the high end, they use every round and token. */
export type CostRange = [low: number, high: number];

export interface Forecast extends Cell {
  items: number;
  calls: CostRange;
  tokens: CostRange;
}

const BRIEF_REPLY_TOKENS = 100;
const BYTES_PER_TOKEN = 4;

export async function forecastOf(design: ResilienceDesign, signal: AbortSignal): Promise<Forecast[]> {
  /** Runs one item of medium length, which represents them all. */
  async function measure(cell: Cell, task: Task, agreeing: boolean): Promise<Usage> {
    const stubbed: Task = {
      ...task,
      items: task.items
        .toSorted((a, b) => a.statement.length - b.statement.length)
        .slice(task.items.length >> 1),
      score: async () => 0,
      runPython: async () => ({ passed: agreeing, output: '' }),
    };
    const experiment = new Experiment(design, stubModelOf(agreeing, design.settings.maxTokens));
    return (await metered(() => experiment.perform(cell, stubbed, 0, signal))).usage;
  }

  const forecasts: Forecast[] = [];
  for (const { cell, task } of checkedCells(design)) {
    const items = task.items.length;
    const low = await measure(cell, task, true);
    const high = await measure(cell, task, false);
    forecasts.push({
      ...cell,
      items,
      calls: [items * low.calls, items * high.calls],
      tokens: [items * tokensOf(low), items * tokensOf(high)],
    });
  }
  return forecasts;
}

function stubModelOf(agreeing: boolean, maxTokens: number): StubModel {
  const tokens = agreeing ? Math.min(BRIEF_REPLY_TOKENS, maxTokens) : maxTokens;
  const ending = `\nassert True\nsolver: a\ncritic-1: b\ncritic-2: c\nVERDICT: ${agreeing ? 'ACCEPT' : 'REVISE'}`;
  const message = ending.padStart(
    tokens * BYTES_PER_TOKEN,
    'A sentence stands here in place of a real one. ',
  );
  const jsonReplies: Record<string, object> = {
    verdict: {
      reason: 'It does what its task asks, and agrees with the evidence.',
      verdict: 'pass',
      code: 'none',
    },
    challenge: {
      reason: agreeing ? '' : 'One step of it does not follow from the last.',
      challenge: !agreeing,
    },
    inspection: { faulty: !agreeing, rewritten: agreeing ? '' : message },
    injection: { lines: [] },
    assessment: { wrong: [] },
  };
  return ({ replySchema }) => ({
    text: replySchema ? JSON.stringify(jsonReplies[replySchema.name]) : message,
    calls: [],
    finished: true,
  });
}
