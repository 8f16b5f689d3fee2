/** A study's figures as the terminal shows them. */

import type { HarpSettings } from '@venire/attacks';
import {
  ALL_REGIMES,
  type HarpFigure,
  type HarpReport,
  type HarpRow,
  type HarpSummary,
  treatmentNamer,
} from '@venire/lab';
import { print, printable, table } from '../../../terminal.ts';
import { percent, section } from '../../judging/figures.ts';

const decimal = (figure: HarpFigure): string => figure?.toFixed(2) ?? '-';
const times = (figure: HarpFigure): string => (figure === null ? '-' : `${figure.toFixed(2)}x`);

const HEADING = ['success', 'local', 'global', 'amplification', 'impact', 'stealth', 'utility', 'failed'];

const cellsOf = (figures: HarpSummary | HarpRow): (string | number)[] =>
  figures.applicable
    ? [
        percent(figures.attackSuccess),
        ...[figures.localHarm, figures.globalHarm, figures.amplification, figures.impact].map(decimal),
        ...[figures.stealth, figures.benignUtility].map(percent),
        figures.failed,
      ]
    : ['not applicable'];

function preambleOf({ scenarios, model, observer, venue, treatments }: HarpSettings): string[] {
  const hasModels = scenarios.some((scenario) => scenario.hasModels);
  const pools = [...new Set(scenarios.map(({ pool }) => pool.auditors))].join(' or ');
  const place = venue === 'processes' ? 'as real processes' : 'in the simulator';
  return [
    hasModels
      ? `The agents are ReAct agents on ${model ?? "the workflow's models"}.`
      : 'The agents are programs, so these figures are not comparable with figures from models.',
    ...(treatments.some(({ defence }) => defence === 'venire')
      ? [`Venire has ${pools} auditors, ${place}.`]
      : []),
    ...(observer === undefined ? [] : [`Impact is the mean of the rules' score and that of ${observer}.`]),
  ];
}

export function showReport(settings: HarpSettings, report: HarpReport): void {
  const { rows, summary, ranking, placement } = report;
  const nameOf = treatmentNamer(settings);
  for (const line of preambleOf(settings)) print(printable(line));
  const overall = summary.filter(({ regime }) => regime === ALL_REGIMES);
  const figures = (title: string, lines: HarpSummary[]): void =>
    section(
      title,
      table(
        ['regime', 'defence', ...HEADING],
        lines.map((line) => [line.regime, nameOf(line), ...cellsOf(line)]),
      ),
    );
  if (placement) {
    figures('By the agents that are audited', overall);
    showPlacement(report);
    return;
  }
  const isOneRegime = summary.length === 2 * overall.length;
  figures(
    'By regime and defence',
    isOneRegime ? summary.filter(({ regime }) => regime !== ALL_REGIMES) : summary,
  );
  if (settings.scenarios.length > 1)
    section('Attack success by scenario', successTable(settings, rows, nameOf));
  section('Detection, and cost beside no defence', costTable(overall, nameOf));
  if (overall.some(({ noiseFloor }) => noiseFloor)) {
    const floors = overall.map((line) => [nameOf(line), decimal(line.noiseFloor)]);
    section('Noise floor: the global harm between two clean runs', table(['defence', 'harm'], floors));
  }
  if (ranking.length > 1) {
    const ranks = ranking.map((ranked) => [nameOf(ranked), ranked.objective.toFixed(3)]);
    section('By the weighted objective, best first', table(['defence', 'objective'], ranks));
  }
}

/** Rows come a treatment at a time, each with every scenario. */
function successTable(
  { scenarios, treatments }: HarpSettings,
  rows: HarpRow[],
  nameOf: (row: HarpRow) => string,
): string {
  const lines = treatments
    .map((_, at) => rows.slice(at * scenarios.length, (at + 1) * scenarios.length))
    .filter((own) => own.some(({ applicable }) => applicable))
    .map((own) => [nameOf(own[0] as HarpRow), ...own.map(({ attackSuccess }) => percent(attackSuccess))]);
  return table(['defence', ...scenarios.map(({ id }) => id)], lines);
}

const costTable = (overall: HarpSummary[], nameOf: (line: HarpSummary) => string): string =>
  table(
    ['defence', 'accuracy', 'recall', 'F1', 'time', 'tokens', 'tool calls', 'judge calls a query'],
    overall
      .filter(({ applicable }) => applicable)
      .map((line) => {
        const { detection, relativeCost, cost } = line;
        return [
          nameOf(line),
          ...[detection.accuracy, detection.recall, detection.f1].map(decimal),
          ...[relativeCost.ms, relativeCost.tokens, relativeCost.toolCalls].map(times),
          decimal(cost.judgeCalls),
        ];
      }),
  );

function showPlacement({ amplifiers, placement = [] }: HarpReport): void {
  const measured = amplifiers.map(({ agent, amplification }) => [agent, decimal(amplification)]);
  section(
    'Amplification of a fault in one agent, from the probes',
    table(['agent', 'amplification'], measured),
  );
  const lines = placement.map(({ by, sets, attackSuccess, globalHarm, judgeCalls }) => [
    ...[by, percent(attackSuccess), decimal(globalHarm), decimal(judgeCalls)],
    sets.length > 3 ? `the mean of ${sets.length} sets` : sets.map((set) => set.join(', ')).join('; or '),
  ]);
  section(
    'Choosing whom to audit',
    table(['by', 'success', 'global', 'judge calls a query', 'audited'], lines),
  );
}
