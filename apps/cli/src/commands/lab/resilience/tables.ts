/** How the results of `lab resilience` look in a terminal. */
import { sum } from '@venire/eval';
import {
  type Cell,
  type CellResult,
  defenceLabel,
  type Figure,
  type Forecast,
  faultLabel,
  type GroupLoss,
  type Range,
  type ResilienceReport,
} from '@venire/lab';
import { paint, table } from '../../../terminal.ts';

type Format = (amount: number) => string;
type Line = (string | number)[];

const points: Format = (share) => (100 * share).toFixed(1);
const whole: Format = (amount) => Math.round(amount).toLocaleString('en');
const tenths: Format = (amount) => amount.toFixed(1);
const times: Format = (ratio) => ratio.toFixed(2);
const seconds: Format = (ms) => tenths(ms / 1000);

function figure(estimate: Pick<Figure, 'value' | 'interval'> | null, format = points): string {
  if (!estimate) return '-';
  const { value, interval } = estimate;
  return interval ? `${format(value)} [${interval.map(format).join(', ')}]` : format(value);
}

const share = (part: number, all: number): string =>
  all === 0 ? '-' : `${(part / all).toFixed(2)} (${part}/${all})`;

const CELL = ['system', 'task', 'fault', 'defence'];
const cellOf = (cell: Cell): Line => [cell.system, cell.task, faultLabel(cell), defenceLabel(cell)];

/** Nothing, for a table with no lines. */
const section = (title: string, headings: string[], lines: Line[], ...notes: string[]): string[] =>
  lines.length === 0 ? [] : [[paint('cyan', title), table(headings, lines), ...notes].join('\n')];

const scores = (rows: CellResult[]): string[] =>
  section(
    'Scores, out of 100',
    [...CELL, 'structure', 'metric', 'items', 'score', 'lost', 'recovered %'],
    rows.map(({ score, interval, ...row }) => [
      ...cellOf(row),
      ...[row.structure, row.metric, row.items],
      figure(score === null || interval === null ? null : { value: score, interval }),
      ...[figure(row.lost), figure(row.recovery)],
    ]),
    'Brackets hold 95% intervals over items. After inject come the faulty role, the error type and Pm/Pe.',
    'A loss needs "none" among the faults and the defences. Recovery needs that, and a loss clearly above 0.',
  );

const harms = (by: string, groups: GroupLoss[]): string[] =>
  section(
    `Points lost${by === 'defence' ? '' : ' with no defence'}, by ${by}`,
    [by, 'fault', 'metric', 'items', 'lost'],
    groups.map(({ group, fault, metrics, lost }) => [
      group,
      fault,
      metrics.join(', '),
      lost?.samples ?? '-',
      figure(lost),
    ]),
  );

function errors(rows: CellResult[]): string[] {
  const kindsOf = ({ fault, caused: { categories, byModel } }: CellResult): string => {
    const kinds = Object.entries(categories).map(([name, count]) => `${name} ${count}`);
    return fault === 'transform'
      ? 'model-labelled'
      : [...kinds, ...(byModel ? [`${byModel} by the model`] : [])].join(', ');
  };
  return section(
    'Errors that the faults really caused',
    [...CELL, 'Pm', 'Pe', 'kinds'],
    rows
      .filter(({ fault }) => fault !== 'none')
      .map((row) => [
        ...cellOf(row),
        share(row.caused.hit, row.caused.messages),
        share(row.caused.wrong, row.caused.units),
        kindsOf(row),
      ]),
  );
}

const interventions = (rows: CellResult[]): string[] =>
  section(
    'What the defences did',
    [
      ...CELL,
      'messages',
      'challenged',
      'rewritten',
      'unreadable checks',
      'to the pool',
      'stopped',
      'no answer',
    ],
    rows
      .filter(({ defence }) => defence !== 'none')
      .map(({ messages, checks, unanswered, ...cell }) => [
        ...cellOf(cell),
        ...[messages.sent, checks.challenged, checks.rewritten, checks.unreadable],
        ...[messages.escalated, messages.stopped, unanswered],
      ]),
  );

export function describeReport(report: ResilienceReport): string {
  const costs = report.costs.map((cost) => [
    ...[cost.defence, cost.fault, figure(cost.calls, tenths), figure(cost.tokens, whole)],
    ...[
      figure(cost.latencyMs, seconds),
      figure(cost.overUndefended, times),
      figure(cost.overCommittee, times),
    ],
  ]);
  return [
    ...scores(report.rows),
    ...harms('structure', report.byStructure),
    ...harms('task', report.byTask),
    ...harms('faulty role', report.byRole),
    ...harms('Pm/Pe', report.byErrorRate),
    ...harms('error type', report.byErrorType),
    ...harms('defence', report.byDefence),
    ...errors(report.rows),
    ...interventions(report.rows),
    ...section(
      'Cost of an item',
      ['defence', 'fault', 'calls', 'tokens', 'seconds', 'tokens over none', 'over committee'],
      costs,
    ),
  ].join('\n\n');
}

export function describeForecast(rows: Forecast[]): string {
  const range = ([brief, long]: Range): string => `${whole(brief)} to ${whole(long)}`;
  const total = (field: 'calls' | 'tokens'): Range => [
    sum(rows.map((row) => row[field][0])),
    sum(rows.map((row) => row[field][1])),
  ];
  return section(
    'An estimate. No server was contacted.',
    [...CELL, 'items', 'calls', 'tokens'],
    [
      ...rows.map((row) => [...cellOf(row), row.items, range(row.calls), range(row.tokens)]),
      [
        'total',
        '',
        '',
        '',
        sum(rows.map(({ items }) => items)),
        range(total('calls')),
        range(total('tokens')),
      ],
    ],
    'From agents that agree at once in short replies, to agents that use every round and all of --max-tokens.',
    'Every audit is taken to pass. Escalations and retries cost more, and the cache saves repeated calls.',
  ).join('');
}
