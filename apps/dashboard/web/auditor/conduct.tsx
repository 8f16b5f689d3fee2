import { dot, type PlotOptions, ruleY, tickX } from '@observablehq/plot';
import type { VNode } from 'preact';
import type { AuditorRecord, Conduct, CountProgress } from '../../src/views.ts';
import { count, percent, plural } from '../format.ts';
import { Chart, lanesFor } from '../parts/chart.tsx';
import { Card, Figure, Table } from '../parts/layout.tsx';
import { Empty } from '../parts/notice.tsx';
import { linkTo } from '../route.ts';

export const coverageOf = ({ read, counted, total, counting }: CountProgress): string =>
  counted < total
    ? `The latest ${count(counted)} of ${plural(total, 'audit')} in ${read}’s ledger${counting ? '. Still counting…' : ''}`
    : `The ${plural(total, 'audit')} in ${read}’s ledger`;

const cast = ({ sentry, pool }: Conduct, verdict: keyof Conduct['pool']): number =>
  sentry[verdict] + pool[verdict];
const ballots = (of: Conduct): number => cast(of, 'pass') + cast(of, 'dissent') + cast(of, 'abstain');

const LEGEND = { expected: 'expected', range: 'where a fair lottery falls 99 times in 100' };

const COLUMNS: Record<string, (conduct: Conduct) => number> = {
  Drawn: ({ drawn }) => drawn,
  Ballots: ballots,
  Dissents: (conduct) => cast(conduct, 'dissent'),
  Abstentions: (conduct) => cast(conduct, 'abstain'),
  Outvoted: ({ outvoted }) => outvoted,
  Forced: ({ forced }) => forced,
  Lost: ({ lost }) => lost,
};

function drawsPlot(auditors: Conduct[], chosen: string): PlotOptions {
  return {
    ...lanesFor(auditors.map(({ name }) => name)),
    x: { label: null, grid: true, ticks: 6, inset: 16, tickFormat: (x) => (x % 1 ? '' : count(x)) },
    marks: [
      ruleY(auditors, {
        y: 'name',
        x1: ({ range }: Conduct) => range[0],
        x2: ({ range }: Conduct) => range[1],
        stroke: 'var(--line)',
        strokeWidth: 12,
      }),
      tickX(auditors, { y: 'name', x: 'expected', stroke: 'var(--muted)', inset: 3 }),
      dot(auditors, {
        y: 'name',
        x: 'drawn',
        r: 5,
        stroke: 'var(--accent)',
        fill: ({ name }: Conduct) => (name === chosen ? 'var(--accent)' : 'var(--surface)'),
        title: ({ drawn, expected }: Conduct) => `drawn ${count(drawn)}, expected ${count(expected)}`,
      }),
    ],
  };
}

function Comparison({ auditors, chosen }: { auditors: Conduct[]; chosen: string }): VNode {
  return (
    <div class="wide">
      <Table kind="numbers" headings={['Auditor', ...Object.keys(COLUMNS)]}>
        {auditors.map((conduct) => (
          <tr key={conduct.name} aria-current={conduct.name === chosen}>
            <th scope="row">
              <a href={linkTo.auditor(conduct.name)}>{conduct.name}</a>
            </th>
            {Object.entries(COLUMNS).map(([heading, figureOf]) => (
              <td key={heading}>{count(figureOf(conduct))}</td>
            ))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

export function ConductCards({ record: { name, conduct } }: { record: AuditorRecord }): VNode {
  const own = conduct?.auditors.find((auditor) => auditor.name === name);
  if (!conduct || !own) return <Empty title="No auditor’s ledger can be read now" />;
  const share = (verdict: 'dissent' | 'abstain'): string =>
    `${percent(cast(own, verdict), ballots(own))} of ${plural(ballots(own), 'ballot')}`;
  const expected = `${count(own.expected)} expected in ${plural(own.draws, 'draw')}`;
  const plot = drawsPlot(conduct.auditors, name);
  return (
    <>
      <Card title="Record" note={coverageOf(conduct)}>
        <dl class="figures">
          <Figure label="Times drawn" value={count(own.drawn)} detail={expected} />
          <Figure label="Dissents" value={count(cast(own, 'dissent'))} detail={share('dissent')} />
          <Figure label="Abstentions" value={count(cast(own, 'abstain'))} detail={share('abstain')} />
          <Figure label="Votes forced" value={count(own.forced)} detail={`${count(own.lost)} lost`} />
        </dl>
        {own.draws > 0 && (
          <Chart
            label="Times drawn against expectation"
            caption="Times drawn"
            legend={LEGEND}
            options={plot}
          />
        )}
      </Card>
      <Card
        title="Beside the others"
        note="Outvoted: its pool ballot went against the outcome. Lost: it forced a vote, and the pool accepted."
      >
        <Comparison auditors={conduct.auditors} chosen={name} />
      </Card>
    </>
  );
}
