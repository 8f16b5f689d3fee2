/** Sends outputs at a pace, and notes how each ended. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isBad } from './outputs.ts';
import { sum } from './spread.ts';

/** A closed loop of so many callers, or an open one that sends on time whatever has come back. */
export type Pace = { callers: number } | { perSecond: number };

export interface Load {
  pace: Pace;
  /** It goes on until both have been reached. */
  seconds: number;
  count: number;
  badOneIn: number;
  /** A caller gives up after this long. */
  patienceMs?: number;
}

export interface Run {
  /** From the first output to the last answer. */
  seconds: number;
  /** Such as `good committed by sentry`, each with the times that it took. */
  endings: Record<string, number[]>;
  mostWaiting: number;
}

/** Resolves with how the output ended. */
export type Send = (bad: boolean, signal?: AbortSignal) => Promise<string>;

export async function drive({ pace, seconds, count, badOneIn, patienceMs }: Load, send: Send): Promise<Run> {
  const startedMs = performance.now();
  const run: Run = { seconds: 0, endings: {}, mostWaiting: 0 };
  const waiting = new Set<Promise<void>>();
  let sent = 0;

  async function sendOne(index: number, dueMs: number): Promise<void> {
    const bad = isBad(index, badOneIn);
    const signal = patienceMs === undefined ? undefined : AbortSignal.timeout(patienceMs);
    const ending = `${bad ? 'bad' : 'good'} ${await send(bad, signal)}`;
    run.endings[ending] ??= [];
    run.endings[ending].push(performance.now() - dueMs);
  }

  if ('callers' in pace) {
    const caller = async (): Promise<void> => {
      while (sent < count || performance.now() < startedMs + 1000 * seconds)
        await sendOne(sent++, performance.now());
    };
    await Promise.all(Array.from({ length: pace.callers }, caller));
    run.mostWaiting = pace.callers;
  } else {
    for (; sent < Math.max(count, seconds * pace.perSecond); sent++) {
      // Timed from when it was due, so that a sender that falls behind hides no delay.
      const dueMs = startedMs + (1000 * sent) / pace.perSecond;
      if (dueMs > performance.now()) await sleep(dueMs - performance.now());
      const answer: Promise<void> = sendOne(sent, dueMs).finally(() => waiting.delete(answer));
      run.mostWaiting = Math.max(run.mostWaiting, waiting.add(answer).size);
    }
    await Promise.all(waiting);
  }
  return { ...run, seconds: (performance.now() - startedMs) / 1000 };
}

export const timesOf = ({ endings }: Run, wanted = /./): number[] =>
  Object.entries(endings).flatMap(([ending, timesMs]) => (wanted.test(ending) ? timesMs : []));

export const countsOf = ({ endings }: Run): Record<string, number> =>
  Object.fromEntries(Object.entries(endings).map(([ending, timesMs]) => [ending, timesMs.length]));

/** As if they had been one. */
export function allRuns(runs: Run[]): Run {
  const endings: Run['endings'] = {};
  for (const [ending, timesMs] of runs.flatMap((run) => Object.entries(run.endings)))
    endings[ending] = [...(endings[ending] ?? []), ...timesMs];
  const mostWaiting = Math.max(...runs.map((run) => run.mostWaiting));
  return { seconds: sum(runs.map(({ seconds }) => seconds)), endings, mostWaiting };
}
