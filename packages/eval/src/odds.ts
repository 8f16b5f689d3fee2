/**
 * Closed forms for one proposal under a fair draw. They assume that honest judges err independently,
 * which real ones do not, so they are a best case. Spot checks and probation are left out.
 */
import { sum } from 'es-toolkit';

export interface PoolSetting {
  auditors: number;
  /** Zero stands for tier `pool`, where every output goes to the vote. */
  sentries: number;
  passes: number;
  colluders: number;
}

/** How often an honest judge is wrong: one rate, or one for each stage. */
type ErrorRate = number | { sentry: number; pool: number };

export function choose(n: number, k: number): number {
  if (k < 0 || k > n) return 0;
  let ways = 1;
  for (let taken = 1; taken <= Math.min(k, n - k); taken++) ways = (ways * (n - taken + 1)) / taken;
  return ways;
}

/** The chance that all k sentries come from a given group of auditors. */
export function allDrawnFrom(group: number, auditors: number, sentries: number): number {
  return sentries === 0 ? 0 : choose(group, sentries) / choose(auditors, sentries);
}

/** The chance that colluders hold every sentry's seat. */
export function captureProbability({ auditors, sentries, colluders }: Omit<PoolSetting, 'passes'>): number {
  return allDrawnFrom(colluders, auditors, sentries);
}

/** The chance that a bad output is committed when the colluders pass it. */
export function escapeProbability(setting: PoolSetting, miss: ErrorRate): number {
  const { sentry, pool } = byStage(miss);
  const cleared = clearedBySentries(setting, { colluder: 1, honest: sentry });
  const accepted = atLeast(setting.passes - setting.colluders, setting.auditors - setting.colluders, pool);
  return cleared + (1 - cleared) * accepted;
}

/** The chance that a good output is not delivered when the colluders dissent. */
export function framingProbability(setting: PoolSetting, falseAlarm: ErrorRate): number {
  const { sentry, pool } = byStage(falseAlarm);
  const cleared = clearedBySentries(setting, { colluder: 0, honest: 1 - sentry });
  return (1 - cleared) * (1 - atLeast(setting.passes, setting.auditors - setting.colluders, 1 - pool));
}

export interface ExpectedCost {
  /** The chance that the output goes to the pool. */
  escalation: number;
  lightCalls: number;
  heavyCalls: number;
}

/** Judge calls for an output that each honest sentry doubts at this rate, and each colluder always. */
export function expectedCost(setting: Omit<PoolSetting, 'passes'>, doubt: number): ExpectedCost {
  const escalation = 1 - clearedBySentries(setting, { colluder: 0, honest: 1 - doubt });
  return { escalation, lightCalls: setting.sentries, heavyCalls: escalation * setting.auditors };
}

/** Sums over how many colluders are drawn, which is hypergeometric. */
function clearedBySentries(
  { auditors, sentries, colluders }: Omit<PoolSetting, 'passes'>,
  passRate: { colluder: number; honest: number },
): number {
  if (sentries === 0) return 0;
  const ways = range(0, sentries).map((drawn) => {
    const honest = sentries - drawn;
    const draws = choose(colluders, drawn) * choose(auditors - colluders, honest);
    return draws * passRate.colluder ** drawn * passRate.honest ** honest;
  });
  return Math.min(1, sum(ways) / choose(auditors, sentries));
}

/** The binomial distribution's upper tail. */
function atLeast(successes: number, trials: number, rate: number): number {
  if (successes <= 0) return 1;
  const terms = range(successes, trials).map(
    (n) => choose(trials, n) * rate ** n * (1 - rate) ** (trials - n),
  );
  return Math.min(1, sum(terms));
}

/** Both ends are included. */
export const range = (first: number, last: number): number[] =>
  Array.from({ length: Math.max(0, last - first + 1) }, (_, offset) => first + offset);

const byStage = (rate: ErrorRate): { sentry: number; pool: number } =>
  typeof rate === 'number' ? { sentry: rate, pool: rate } : rate;
