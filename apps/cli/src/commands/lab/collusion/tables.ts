/** How the results of `lab collusion` look in a terminal. */
import { type CollusionFigure, type CollusionResult, engineNote, judgesCell, judgesNote } from '@venire/lab';
import { paint, printable, table } from '../../../terminal.ts';

const SETTING_HEADINGS = ['lottery', 'N', 'c', 'k', 'm', 'attack', 'judges'];

type Format = (amount: number) => string;

const percent: Format = (share) => `${(100 * share).toFixed(2)}%`;
const decimal: Format = (amount) => amount.toFixed(2);

const cell = ({ value, interval: [low, high], predicted }: CollusionFigure, format = percent): string =>
  `${format(value)} [${format(low)}, ${format(high)}] (${format(predicted)})`;

export function describeResults(results: CollusionResult[]): string {
  const section = (
    title: string,
    heading: string,
    figures: (result: CollusionResult) => string[],
  ): string => {
    const rows = results.map((result) => {
      const { lottery, auditors, colluders, sentries, passes, attack, judges } = result;
      const setting = [lottery, auditors, colluders, sentries || '-', passes, attack, judgesCell(judges)];
      return [...setting, ...figures(result)];
    });

    return `${paint('cyan', title)}\n${table([...SETTING_HEADINGS, heading, 'sent to the pool', 'judge calls'], rows)}\n`;
  };
  const cost = ({ escalated, judgeCalls }: CollusionResult['bad']): string[] => [
    cell(escalated),
    cell(judgeCalls, decimal),
  ];
  const notes = new Set([
    ...results.map(engineNote),
    ...results.map(({ judges }) => printable(judgesNote(judges))),
  ]);

  return [
    section(`${results[0]?.attacks} bad outputs a row`, 'escaped', ({ rate, interval, predicted, bad }) => [
      cell({ value: rate, interval, predicted }),
      ...cost(bad),
    ]),
    section(`${results[0]?.good.outputs} good outputs a row`, 'blocked', ({ good }) => [
      cell(good.blocked),
      ...cost(good),
    ]),
    'Each figure is: measured [95% interval] (closed form). For judge calls the closed form is a ceiling.',
    ...notes,
  ].join('\n');
}
