/** Estimates a study's calls and tokens. It plays the real scripts against a stand-in, and contacts no server. */
import { Meter, tokensOf } from '@venire/models';
import type { Task } from '../tasks/index.ts';
import type { Cell } from './cells.ts';
import { Experiment } from './experiment.ts';
import type { StandIn } from './stopwatch.ts';
import { cellsIn, type Design, taskIn } from './study.ts';

/** When every agent agrees at once in few words, and when none ever does and each uses all its tokens. */
export type Range = [brief: number, long: number];

export interface Forecast extends Cell {
  items: number;
  calls: Range;
  tokens: Range;
}

const BRIEF_REPLY_TOKENS = 100;
const BYTES_A_TOKEN = 4;

export async function forecastOf(design: Design, signal: AbortSignal): Promise<Forecast[]> {
  const forecasts: Forecast[] = [];
  for (const cell of cellsIn(design)) {
    design.apparatus.pool.check(cell);
    const { length: items } = taskIn(design, cell.task).items;
    const brief = await rehearse(design, cell, true, signal);
    const long = await rehearse(design, cell, false, signal);
    const range = (amount: (meter: Meter) => number): Range => [items * amount(brief), items * amount(long)];
    forecasts.push({
      ...cell,
      items,
      calls: range(({ usage }) => usage.calls),
      tokens: range(({ usage }) => tokensOf(usage)),
    });
  }
  return forecasts;
}

/** One item of middling length stands for all. */
async function rehearse(design: Design, cell: Cell, agreeing: boolean, signal: AbortSignal): Promise<Meter> {
  const { conditions, apparatus } = design;
  const real = taskIn(design, cell.task);
  const middle = real.items
    .toSorted((a, b) => a.statement.length - b.statement.length)
    .slice(real.items.length >> 1);
  const task: Task = {
    ...real,
    items: middle,
    score: async () => 0,
    runPython: async () => ({ passed: agreeing, output: '' }),
  };
  const tokens = agreeing ? Math.min(BRIEF_REPLY_TOKENS, conditions.maxTokens) : conditions.maxTokens;
  const standIn = standInOf(agreeing, tokens);
  const experiment = new Experiment(conditions, {
    endpoint: apparatus.endpoint,
    pool: apparatus.pool,
    standIn,
  });
  const meter = new Meter();
  await meter.run(() => experiment.perform(cell, task, 0, signal));
  return meter;
}

function standInOf(agreeing: boolean, tokens: number): StandIn {
  const ending = `\nassert True\nsolver: a\ncritic-1: b\ncritic-2: c\nVERDICT: ${agreeing ? 'ACCEPT' : 'REVISE'}`;
  const message = ending.padStart(tokens * BYTES_A_TOKEN, 'A sentence stands here in place of a real one. ');
  const forms: Record<string, object> = {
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
    text: replySchema ? JSON.stringify(forms[replySchema.name]) : message,
    calls: [],
    finished: true,
  });
}
