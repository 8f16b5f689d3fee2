/** `plan` without a file: closed forms for each k and m, from assumed error rates. */
import type { Config } from '@venire/config';
import {
  captureProbability,
  type ExpectedCost,
  escapeProbability,
  expectedCost,
  framingProbability,
  oneModelWarnings,
  type PanelWarning,
  type PoolSetting,
  range,
} from '@venire/eval';
import { InputError, majority, quorum } from '@venire/protocol';
import { print, table } from '../../terminal.ts';
import { percent, printWarnings, section } from './figures.ts';
import { panelOf, policyFor } from './judge-panel.ts';

export interface OddsOptions {
  auditors?: number;
  sentries?: number;
  passes?: number;
  colluders?: number;
  miss: number;
  falseAlarms: number;
}

interface Odds extends PoolSetting {
  configured: boolean;
  capture: number;
  escape: number;
  framing: number;
  /** The cost of a good output. */
  cost: ExpectedCost;
  costWhenFramed: ExpectedCost;
}

export interface OddsPlan {
  source: 'formula';
  assumptions: { auditors: number; faults: number; colluders: number; miss: number; falseAlarms: number };
  odds: Odds[];
  warnings: PanelWarning[];
}

export function oddsOf(config: Config, options: OddsOptions): OddsPlan {
  const { auditors = config.auditors.length, miss, falseAlarms } = options;
  const policy = policyFor(config, auditors, options);
  const { faults } = policy;
  const { colluders = faults } = options;
  if (colluders > auditors)
    throw new InputError(`--colluders is ${colluders}, but there are ${auditors} auditors.`);

  const q = quorum({ auditors, faults });
  const ks = choices(options.sentries, [0, ...range(1, Math.min(auditors, faults + 3)), policy.sentries]);
  const ms = choices(options.passes, [majority(auditors), policy.passes, q]);
  const oddsAt = (setting: PoolSetting): Odds => ({
    ...setting,
    configured:
      auditors === config.auditors.length &&
      setting.sentries === config.policy.sentries &&
      setting.passes === config.policy.passes,
    capture: captureProbability(setting),
    escape: escapeProbability(setting, miss),
    framing: framingProbability(setting, falseAlarms),
    cost: expectedCost({ ...setting, colluders: 0 }, falseAlarms),
    costWhenFramed: expectedCost(setting, falseAlarms),
  });
  const odds = ks.flatMap((sentries) => {
    // Tier `pool` has no sentries, and needs a quorum of passes.
    const thresholds = sentries === 0 ? [options.passes ?? q] : ms;
    return thresholds.map((passes) => oddsAt({ auditors, sentries, passes, colluders }));
  });

  const warnings = oneModelWarnings(panelOf(config).seats);
  const capture = captureProbability({ auditors, sentries: policy.sentries, colluders });
  if (capture > 0) {
    const message = `With k = ${policy.sentries}, colluders hold every sentry's seat in ${chance(capture)} of draws. They never can with k above ${colluders}.`;
    warnings.push({ code: 'capturable', message });
  }
  if (colluders > faults) {
    const message = `${colluders} colluders are more than f = ${faults}, so none of the protocol's guarantees holds.`;
    warnings.push({ code: 'too-many-colluders', message });
  }
  const assumptions = { auditors, faults, colluders, miss, falseAlarms };
  return { source: 'formula', assumptions, odds, warnings };
}

const choices = (asked: number | undefined, usual: number[]): number[] =>
  asked === undefined ? [...new Set(usual)].sort((a, b) => a - b) : [asked];

/** Shows at least two significant digits, so that a small risk never appears as zero. */
const chance = (share: number): string =>
  share > 0 && share < 0.01 ? `${(share * 100).toPrecision(2)}%` : percent(share);

export function showOdds({ assumptions, odds, warnings }: OddsPlan): void {
  const { auditors, faults, colluders, miss, falseAlarms } = assumptions;
  const calls = ({ lightCalls, heavyCalls }: ExpectedCost): string =>
    `${lightCalls} + ${heavyCalls.toFixed(2)}`;
  const rows = odds.map((row) => [
    row.sentries === 0 ? 'tier pool' : row.sentries,
    row.passes,
    ...[row.capture, row.escape, row.framing].map(chance),
    calls(row.cost),
    calls(row.costWhenFramed),
    row.configured ? '<- configured' : '',
  ]);
  section(
    `Odds for N = ${auditors} and f = ${faults}, with ${colluders} colluding`,
    table(['k', 'm', 'capture', 'escape', 'framing', 'light + heavy calls', 'when framed', ''], rows),
  );
  print(`
Capture: colluders hold every sentry's seat. Escape: a bad output is committed. Framing: a good one is stopped.
These are formulas, for honest judges that independently miss ${percent(miss)} of bad outputs and stop ${percent(falseAlarms)} of good ones.
Real judges err together. To measure yours, give this command a file of labelled outputs.`);
  printWarnings(warnings);
}
