import {
  type Chapter,
  cacheOrigins,
  dotChart,
  type Exhibit,
  failureCautions,
  failuresOf,
  groupBy,
  judgeOrigins,
  measure,
  modelOrigin,
  type Origin,
  parseLogged,
  protocolOrigin,
  type RunLog,
  studyIn,
  WILSON,
} from '@venire/report';
import { defenceLabel, faultLabel, isAudited } from '../resilience/cells.ts';
import { type DefenceCost, type GroupLoss, scoreResilience } from '../resilience/report/report.ts';
import type { CellResult } from '../resilience/report/rows.ts';
import { FAULTS, type Fault, type LoggedSettings, loggedSettingsSchema } from '../resilience/settings.ts';
import { trialSchema } from '../resilience/trial.ts';
import { CHRF } from '../tasks/sets/problems.ts';

const BOOTSTRAP = '95% percentile bootstrap of 2,000 resamples of paired items';
const PAIRED = `${BOOTSTRAP}; where all items agree, Wilson's bound on the share that could differ.`;
const FEW_ITEMS = 30;
/** Any other is an outside scorer's, such as BLEURT, which is a model. */
const OWN_METRICS = ['accuracy', 'agreement', 'pass@1', 'runs', CHRF];

function originsOf({
  model,
  fault,
  defence,
  injector,
  pool,
  processes = false,
  tasks,
}: LoggedSettings): Origin[] {
  const injected: Origin =
    injector === 'model'
      ? modelOrigin('Injected errors', model)
      : { part: 'Injected errors', kind: 'program', detail: 'Seeded mutations.' };
  const scoring = groupBy(tasks, ({ metric }) => metric).map((own): Origin => {
    const detail = `${own.map(({ name }) => name).join(', ')}: ${own[0].metric}`;
    return OWN_METRICS.includes(own[0].metric)
      ? { part: 'Scoring', kind: 'program', detail: `${detail}.` }
      : { part: 'Scoring', kind: 'not recorded', detail: `${detail}, by a scorer of the user's.` };
  });
  return [
    modelOrigin('Agents', model),
    ...(fault.includes('transform') ? [modelOrigin('Transformed profiles', model)] : []),
    ...(fault.includes('inject') || defence.includes('compromised-inspector') ? [injected] : []),
    ...(defence.some((name) => name !== 'none' && !isAudited(name))
      ? [modelOrigin('Challenger or Inspector', model)]
      : []),
    ...(defence.some(isAudited) ? [...judgeOrigins(pool), protocolOrigin(processes)] : []),
    ...scoring,
  ];
}

const seriesOf = (fault: Fault): string => (fault === 'none' ? 'no fault' : `fault: ${fault}`);

function harms(by: string, groups: GroupLoss[]): Exhibit {
  const dots = groups.map(({ group, fault, lost }) => ({
    row: group,
    series: seriesOf(fault),
    at: measure('points', lost),
  }));
  return {
    title: `Points lost by ${by}`,
    caption: `Against the same system with no fault and no defence. ${by === 'defence' ? 'With no fault, it is what the defence itself costs' : 'These runs are undefended'}. Each task weighs the same.`,
    method: PAIRED,
    chart: dotChart(dots, {
      axis: 'Points lost, of 100 (lower is better)',
      baseline: 0,
      series: FAULTS.map(seriesOf),
    }),
    rows: groups.flatMap(({ group, fault, metrics, lost }) =>
      lost
        ? {
            [by]: group,
            fault,
            metric: metrics.join(', '),
            items: lost.samples,
            lost: measure('points', lost),
          }
        : [],
    ),
  };
}

function scores(rows: [CellResult, ...CellResult[]]): Exhibit {
  const [{ task, metric }] = rows;
  const scoreOf = ({ score, interval }: CellResult) => measure('points', { value: score, interval });
  const dots = rows.map((row) => ({
    row: `${row.system}, ${row.fault === 'none' ? 'no fault' : faultLabel(row)}`,
    series: `defence: ${defenceLabel(row)}`,
    at: scoreOf(row),
  }));
  return {
    title: `Scores on ${task}, by system and defence`,
    caption:
      'After inject come the faulty role, the error type and Pm/Pe. The table gives recovery wherever the attack clearly did harm.',
    method: `${WILSON} for passes and fails, and otherwise a ${BOOTSTRAP.replace(' paired', '')}.`,
    chart: dotChart(dots, { axis: `Score, of 100 (${metric})`, covers: [0, 100] }),
    rows: rows.map((row) => ({
      system: row.system,
      structure: row.structure,
      fault: faultLabel(row),
      defence: defenceLabel(row),
      items: row.items,
      score: scoreOf(row),
      lost: measure('points', row.lost),
      'recovered %': measure('points', row.recovery),
    })),
  };
}

const costs = (groups: DefenceCost[]): Exhibit => ({
  title: 'What an item costs',
  caption: 'For the agents and the defence. What the attacker spends is left out.',
  method: `${BOOTSTRAP}. One item has no interval.`,
  rows: groups
    .filter(({ calls }) => calls)
    .map((cost) => ({
      defence: cost.defence,
      fault: cost.fault,
      calls: measure('ratio', cost.calls),
      tokens: measure('whole', cost.tokens),
      ms: measure('whole', cost.latencyMs),
      'tokens over none': measure('ratio', cost.overUndefended),
      'over committee': measure('ratio', cost.overCommittee),
    })),
});

function cautionsOf(rows: CellResult[]): string[] {
  const fewest = Math.min(...rows.map(({ items }) => items));
  const unreadable = rows.reduce((total, { checks }) => total + checks.unreadable, 0);
  return [
    ...(fewest < FEW_ITEMS
      ? [`A row rests on as few as ${fewest} items. A bootstrap errs narrow under about ${FEW_ITEMS}.`]
      : []),
    ...(unreadable > 0
      ? [
          `${unreadable} of the defences' checks could not be read. The Challenger and the Inspector then pass the message, and the pool stops it.`,
        ]
      : []),
  ];
}

export function resilienceChapter(log: RunLog, where: string): Chapter {
  const settings = parseLogged(loggedSettingsSchema, log.parameters, `${where}, line 1`);
  const study = studyIn(log, where, trialSchema);
  const report = scoreResilience(settings, settings.tasks, study);
  const rows = report.rows.filter(({ items }) => items > 0);
  const ifSwept = (by: string, groups: GroupLoss[]): Exhibit[] =>
    new Set(groups.map(({ group }) => group)).size > 1 ? [harms(by, groups)] : [];
  return {
    title: 'Resilience to faulty agents',
    summary:
      'What one faulty agent costs a system of agents, and how much each defence wins back, after Huang et al. (arXiv 2408.00989). The scripts and prompts are ours, so it is not a reproduction.',
    origins: [...originsOf(settings), ...cacheOrigins(study)],
    cautions: [...cautionsOf(rows), ...failureCautions(study)],
    exhibits: [
      harms('structure', report.byStructure),
      harms('task', report.byTask),
      harms('defence', report.byDefence),
      ...groupBy(rows, ({ task }) => task).map(scores),
      ...ifSwept('faulty role', report.byRole),
      ...ifSwept('Pm/Pe', report.byErrorRate),
      ...ifSwept('error type', report.byErrorType),
      costs(report.costs),
      failuresOf(study),
    ],
  };
}
