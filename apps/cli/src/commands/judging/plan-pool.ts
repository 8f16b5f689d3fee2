/** `plan` with a file: the members, k and m that it supports. */
import type { Config } from '@venire/config';
import {
  checkEnoughItems,
  type PoolGoal,
  type Recommendation,
  readEvaluationInput,
  recommend,
  type Spread,
  type Stability,
} from '@venire/eval';
import { EXIT } from '../../conventions.ts';
import { print, printable, table } from '../../terminal.ts';
import {
  accuracyTable,
  attackNames,
  costTable,
  describeCorrelation,
  describePanel,
  LEGEND,
  percent,
  printWarnings,
  protocolRows,
  type ScoreRow,
  section,
} from './figures.ts';
import { policyFor } from './judge-panel.ts';
import { type Measurement, measure, SOURCES } from './measure.ts';

export interface PoolOptions {
  auditors?: number;
  budget?: number;
  slack: number;
  seed: number;
  splits: number;
  concurrency: number;
}

export interface PoolPlan {
  source: Measurement['source'];
  goal: PoolGoal;
  /** Null when no pool keeps to the budget. */
  recommendation: Recommendation | null;
}

export async function choosePool(file: string, config: Config, options: PoolOptions): Promise<PoolPlan> {
  const { auditors = config.auditors.length, budget, slack, seed, splits } = options;
  const goal = { auditors, faults: policyFor(config, auditors, {}).faults, budget, slack };
  const input = await readEvaluationInput(file);
  checkEnoughItems(input.kind === 'records' ? input.examples : input.matrix.items);
  const { matrix, source } = await measure(input, config, options);
  const recommendation = recommend(matrix, goal, seed, splits) ?? null;
  if (!recommendation) process.exitCode ??= EXIT.no;
  return { source, goal, recommendation };
}

export function showPool({ source, goal, recommendation }: PoolPlan): void {
  if (!recommendation) {
    const advice = 'Raise --budget, or measure other judges.';
    section('No pool', `None that was tried keeps false alarms to ${percent(goal.budget ?? 0)}. ${advice}`);
    return;
  }
  const { chosenOn, report, pickedJudge, kept, voteAlone, stability } = recommendation;
  const { panel, items } = report;
  section(
    `The pool, chosen on ${chosenOn} items: ${describePanel(panel)}`,
    panel.seats.map(({ pool }) => `  ${printable(pool)}`).join('\n'),
  );
  print(
    `In venire.yaml: one auditor for each, with "sentries: ${panel.sentries}" and "passes: ${panel.passes}".`,
  );

  const attacks = attackNames(panel);
  const rows = protocolRows(report);
  const picked: ScoreRow = [`best when choosing: ${pickedJudge.name}`, pickedJudge];
  const alone = attacks.map(([attack, name]): ScoreRow => [`no sentries, ${name}`, voteAlone[attack]]);
  section(`On the other ${items.ok + items.error} items`, accuracyTable([picked, ...rows, ...alone]));
  print(`${SOURCES[source]}\n${LEGEND}`);
  section(
    "Share of a single judge's net that the pool keeps",
    table(
      ['', 'of the best when choosing', 'of the best in hindsight'],
      attacks.map(([attack, name]) => [name, percent(kept[attack].ofPicked), percent(kept[attack].ofBest)]),
    ),
  );
  showStability(stability);
  section('Cost of one output', costTable([...rows, ...alone.slice(0, 1)]));
  section('Misses among the members', describeCorrelation(report.correlation));
  printWarnings(report.warnings);
}

function showStability({ splits, failed, ofPicked, ofBest, falseAlarms }: Stability): void {
  if (splits.length + failed < 2) return;
  const cells = (spread: Spread | null): string[] =>
    [spread?.mean, spread?.min, spread?.max].map((share) => percent(share ?? null));
  section(
    `Choosing again on ${splits.length + failed} splits, with colluders passing bad outputs`,
    table(
      ['', 'mean', 'lowest', 'highest'],
      [
        ['share of the best when choosing', ...cells(ofPicked)],
        ['share of the best in hindsight', ...cells(ofBest)],
        ['false alarms', ...cells(falseAlarms)],
      ],
    ),
  );
  if (failed > 0) print(`On ${failed} of them no pool kept to the budget.`);
}
