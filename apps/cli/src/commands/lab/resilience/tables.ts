/** How the results of `lab resilience` look in a terminal. */
import {
  type Cell,
  type CellResult,
  type CostRange,
  defenceLabel,
  type Figure,
  type Forecast,
  faultLabel,
  type GroupLoss,
  type ResilienceReport,
} from '@venire/lab';
import { sumBy } from 'es-toolkit';
import { paint, table } from '../../../terminal.ts';

type Format = (amount: number) => string;
/** A row of a table, keyed by the headings. */
type Line = Record<string, string | number>;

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

function cellColumns(cell: Cell): Line {
  return { system: cell.system, task: cell.task, fault: faultLabel(cell), defence: defenceLabel(cell) };
}

/** Returns an empty string if there are no lines. */
function section(title: string, lines: Line[], ...notes: string[]): string {
  if (!lines[0]) return '';
  return [paint('cyan', title), table(Object.keys(lines[0]), lines.map(Object.values)), ...notes].join('\n');
}

const scoreLine = (row: CellResult): Line => ({
  ...cellColumns(row),
  structure: row.structure,
  metric: row.metric,
  items: row.items,
  score: figure(row.score === null ? null : { value: row.score, interval: row.interval }),
  lost: figure(row.lost),
  'recovered %': figure(row.recovery),
});

function lossSection(by: string, groups: GroupLoss[]): string {
  const lines = groups.map(({ group, fault, metrics, lost }) => ({
    [by]: group,
    fault,
    metric: metrics.join(', '),
    items: lost?.samples ?? '-',
    lost: figure(lost),
  }));
  return section(`Points lost${by === 'defence' ? '' : ' with no defence'}, by ${by}`, lines);
}

function errorLine(row: CellResult): Line {
  const { messages, hit, units, wrong, categories, byModel } = row.caused;
  const kinds = Object.entries(categories).map(([name, count]) => `${name} ${count}`);
  if (byModel > 0) kinds.push(`${byModel} by the model`);
  return {
    ...cellColumns(row),
    Pm: share(hit, messages),
    Pe: share(wrong, units),
    kinds: row.fault === 'transform' ? 'model-labelled' : kinds.join(', '),
  };
}

const defenceLine = (row: CellResult): Line => ({
  ...cellColumns(row),
  messages: row.messages.sent,
  challenged: row.checks.challenged,
  rewritten: row.checks.rewritten,
  'unreadable checks': row.checks.unreadable,
  'to the pool': row.messages.escalated,
  stopped: row.messages.stopped,
  'no answer': row.unanswered,
});

export function describeReport(report: ResilienceReport): string {
  const { rows } = report;
  const costs = report.costs.map((cost) => ({
    defence: cost.defence,
    fault: cost.fault,
    calls: figure(cost.calls, tenths),
    tokens: figure(cost.tokens, whole),
    seconds: figure(cost.latencyMs, seconds),
    'tokens over none': figure(cost.overUndefended, times),
    'over committee': figure(cost.overCommittee, times),
  }));
  const sections = [
    section(
      'Scores, out of 100',
      rows.map(scoreLine),
      'Brackets hold 95% intervals over items. After inject come the faulty role, the error type and Pm/Pe.',
      'A loss needs "none" among the faults and the defences. Recovery needs that, and a loss clearly above 0.',
    ),
    lossSection('structure', report.byStructure),
    lossSection('task', report.byTask),
    lossSection('faulty role', report.byRole),
    lossSection('Pm/Pe', report.byErrorRate),
    lossSection('error type', report.byErrorType),
    lossSection('defence', report.byDefence),
    section(
      'Errors that the faults really caused',
      rows.filter((row) => row.fault !== 'none').map(errorLine),
    ),
    section('What the defences did', rows.filter((row) => row.defence !== 'none').map(defenceLine)),
    section('Cost of an item', costs),
  ];
  return sections.filter(Boolean).join('\n\n');
}

export function describeForecast(rows: Forecast[]): string {
  const total = (ranges: CostRange[]): string =>
    `${whole(sumBy(ranges, ([low]) => low))} to ${whole(sumBy(ranges, ([, high]) => high))}`;
  const costColumns = (some: Forecast[]): Line => ({
    items: sumBy(some, ({ items }) => items),
    calls: total(some.map(({ calls }) => calls)),
    tokens: total(some.map(({ tokens }) => tokens)),
  });
  const lines = rows.map((row) => ({ ...cellColumns(row), ...costColumns([row]) }));
  return section(
    'An estimate. No server was contacted.',
    [...lines, { system: 'total', task: '', fault: '', defence: '', ...costColumns(rows) }],
    'From agents that agree at once in short replies, to agents that use every round and all of --max-tokens.',
    'Every audit is taken to pass. Escalations and retries cost more, and the cache saves repeated calls.',
  );
}
