/** Every figure is the logged result's, which is what the terminal printed. */
import { maxFaults } from '@venire/protocol';
import {
  type Cell,
  type Chart,
  curveChart,
  dotChart,
  type Exhibit,
  groupBy,
  keyAt,
  measure,
  type Unit,
  WILSON,
} from '@venire/report';
import { judgesCell } from '../collusion/notes.ts';
import type { CollusionFigure, CollusionResult } from '../collusion/result.ts';
import { LOTTERIES, type Setting } from '../collusion/setting.ts';

interface Outcome {
  name: string;
  outputs: 'bad' | 'good';
  of(result: CollusionResult): CollusionFigure & { trials: number };
}

const OUTCOMES: Outcome[] = [
  {
    name: 'escaped',
    outputs: 'bad',
    of: ({ rate, interval, predicted, attacks }) => ({ value: rate, interval, predicted, trials: attacks }),
  },
  { name: 'blocked', outputs: 'good', of: ({ good }) => ({ ...good.blocked, trials: good.outputs }) },
];

export const settingCells = ({
  lottery,
  auditors,
  colluders,
  sentries,
  passes,
  attack,
}: Setting): Record<string, Cell> => ({
  lottery,
  N: auditors,
  colluders,
  k: sentries || null,
  m: passes,
  attack,
});

const cellsOf = (result: CollusionResult): Record<string, Cell> => ({
  ...settingCells(result),
  judges: judgesCell(result.judges),
});
const closedForm = ({ predicted }: CollusionFigure, unit: Unit = 'percent'): Cell =>
  measure(unit, { value: predicted });

const drawsSentries = ({ sentries }: CollusionResult): boolean => sentries > 0;
const conditionsOf = ({ attack, judges }: CollusionResult): string =>
  `${judgesCell(judges)} judges${attack === 'both' ? '' : `, attack: ${attack}`}`;
const termsOf = (result: CollusionResult): string[] => [
  `N = ${result.auditors}`,
  ...(drawsSentries(result) ? [`k = ${result.sentries}`] : []),
  `m = ${result.passes}`,
  conditionsOf(result),
];
const poolOf = (result: CollusionResult): string => termsOf(result).join(', ');

/** Rows that differ only in lottery and colluders. A lone auditor or a committee joins each that it compares with. */
function panelsOf(results: CollusionResult[]): [CollusionResult, ...CollusionResult[]][] {
  const drawn = results.filter(drawsSentries);
  if (drawn.length === 0) return groupBy(results, poolOf);
  return groupBy(drawn, poolOf).map(([first, ...rest]) => {
    const fits = (other: CollusionResult): boolean =>
      conditionsOf(other) === conditionsOf(first) &&
      (other.lottery === 'single' || other.auditors === first.auditors);
    return [first, ...rest, ...results.filter((other) => !drawsSentries(other) && fits(other))];
  });
}

function curvesOf(panel: [CollusionResult, ...CollusionResult[]], { of }: Outcome, axis: string): Chart {
  const curves = groupBy(panel, ({ lottery }) => lottery).map((results) => {
    const { lottery } = results[0];
    return {
      // A lottery looks the same in every plot.
      key: keyAt(LOTTERIES.indexOf(lottery), lottery === 'threshold' ? 'threshold (Venire)' : lottery),
      isLabelled: lottery === 'threshold',
      points: results.flatMap((result) => {
        const at = measure('percent', of(result));
        return at ? { colluders: result.colluders, at, expected: 100 * of(result).predicted } : [];
      }),
    };
  });
  return curveChart(curves, axis, maxFaults(panel[0].auditors));
}

/** Where the colluders were not swept, a line for each row, named by what sets it apart. */
function rowsOf(results: CollusionResult[], { of }: Outcome, axis: string): Chart | undefined {
  const named = results.filter(drawsSentries).map(cellsOf);
  const varies = (key: string, among: Record<string, Cell>[]): boolean =>
    new Set(among.map((cells) => cells[key])).size > 1;
  const dots = results.map((result) => {
    const { lottery, ...cells } = cellsOf(result);
    const among = named.length > 0 ? named : results.map(cellsOf);
    const apart = Object.entries(cells).filter(
      ([key, cell]) => cell !== null && (key === 'colluders' || varies(key, among)),
    );
    const row = [
      lottery,
      ...apart.map(([key, cell]) =>
        typeof cell === 'string' ? cell : `${key === 'colluders' ? 'c' : key} = ${cell}`,
      ),
    ].join(', ');
    return {
      row,
      series: 'measured',
      at: measure('percent', of(result)),
      expected: 100 * of(result).predicted,
    };
  });
  return dotChart(dots, { axis, covers: [0, 1], expectation: 'closed form' });
}

function exhibitOf(
  results: [CollusionResult, ...CollusionResult[]],
  outcome: Outcome,
  isSwept: boolean,
): Exhibit {
  const { name, outputs, of } = outcome;
  const subject = `${outputs === 'bad' ? 'Bad' : 'Good'} outputs ${name}`;
  const pools = panelsOf(results).map(([first]) => termsOf(first));
  const shared = pools[0]?.filter((term) => pools.every((terms) => terms.includes(term))).join(', ');
  const sizes = [...new Set(results.map((result) => of(result).trials.toLocaleString('en')))].join(' or ');
  return {
    title: `${subject}${isSwept ? ', by colluders' : ''}${shared ? ` (${shared})` : ''}`,
    caption: `Of N auditors, ${isSwept ? '' : 'c collude, '}k are drawn as sentries and m passes carry the pool. The closed form is what arithmetic expects${isSwept ? '. Points are set a little apart, so that all can be seen' : ''}.`,
    method: `${WILSON}, over ${sizes} ${outputs} outputs a point. A narrow one is hidden by its symbol.`,
    chart: (isSwept ? curvesOf : rowsOf)(results, outcome, `${subject}, %`),
    rows: results.map((result) => ({
      ...cellsOf(result),
      outputs: of(result).trials,
      [`${name} %`]: measure('percent', of(result)),
      'closed form %': closedForm(of(result)),
    })),
  };
}

const costOf = (results: CollusionResult[]): Exhibit => ({
  title: 'What an output costs',
  caption:
    'For judge calls the closed form is a ceiling on the long-run mean: an auditor does not wait for an answer that can no longer matter.',
  method: `${WILSON} for shares, and the normal approximation for mean judge calls.`,
  rows: results.map((result) => ({
    ...cellsOf(result),
    ...Object.fromEntries(
      (['bad', 'good'] as const).flatMap((kind) => [
        [`${kind}: to the pool %`, measure('percent', result[kind].escalated)],
        [`${kind}: judge calls`, measure('ratio', result[kind].judgeCalls)],
        [`${kind}: closed form`, closedForm(result[kind].judgeCalls, 'ratio')],
      ]),
    ),
  })),
});

export function collusionExhibits(results: CollusionResult[]): Exhibit[] {
  const swept = panelsOf(results).filter((panel) =>
    groupBy(panel, ({ lottery }) => lottery).some(({ length }) => length > 1),
  );
  const [first, ...rest] = results.filter((result) => !swept.some((panel) => panel.includes(result)));
  const exhibits = OUTCOMES.flatMap((outcome) => [
    ...swept.map((panel) => exhibitOf(panel, outcome, true)),
    ...(first ? [exhibitOf([first, ...rest], outcome, false)] : []),
  ]);
  return [...exhibits, costOf(results)];
}
