import { dot, type PlotOptions, ruleY, tickX } from '@observablehq/plot';
import type { VNode } from 'preact';
import type { AuditorRecord, Conduct, Coverage } from '../../src/views.ts';
import { count, percent, plural } from '../format.ts';
import { Card, Figure } from '../parts/card.tsx';
import { Chart } from '../parts/chart.tsx';
import { Empty } from '../parts/notice.tsx';
import { linkTo } from '../route.ts';

export const coverageOf = ({ read, counted, total, counting }: Coverage): string =>
  counted < total
    ? `The latest ${count(counted)} of ${plural(total, 'audit')} in ${read}’s ledger${counting ? '. Still counting…' : ''}`
    : `The ${plural(total, 'audit')} in ${read}’s ledger`;

const cast = ({ sentry, pool }: Conduct, verdict: keyof Conduct['pool']): number =>
  sentry[verdict] + pool[verdict];
const ballots = (of: Conduct): number => cast(of, 'pass') + cast(of, 'dissent') + cast(of, 'abstain');

function draws(auditors: Conduct[], chosen: string): PlotOptions {
  const longest = Math.max(...auditors.map(({ name }) => name.length));
  return {
    height: 34 + 26 * auditors.length,
    marginTop: 4,
    marginLeft: Math.min(160, 24 + 7 * longest),
    x: { label: null, grid: true, ticks: 6, inset: 16, tickFormat: (x) => (x % 1 ? '' : count(x)) },
    y: { label: null, domain: auditors.map(({ name }) => name), tickSize: 0 },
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
  const headings = ['Auditor', 'Drawn', 'Ballots', 'Dissents', 'Abstentions', 'Outvoted', 'Forced', 'Lost'];
  return (
    <div class="wide">
      <table class="numbers">
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {auditors.map((of) => (
            <tr key={of.name} aria-current={of.name === chosen}>
              <th scope="row">
                <a href={linkTo.auditor(of.name)}>{of.name}</a>
              </th>
              {[
                of.drawn,
                ballots(of),
                cast(of, 'dissent'),
                cast(of, 'abstain'),
                of.outvoted,
                of.forced,
                of.lost,
              ].map((figure, column) => (
                <td key={column}>{count(figure)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function ConductCards({ record: { name, conduct } }: { record: AuditorRecord }): VNode {
  const own = conduct?.auditors.find((auditor) => auditor.name === name);
  if (!conduct || !own) return <Empty title="No auditor’s ledger can be read now" />;
  const share = (verdict: 'dissent' | 'abstain'): string =>
    `${percent(cast(own, verdict), ballots(own))} of ${plural(ballots(own), 'ballot')}`;
  return (
    <>
      <Card title="Record" note={coverageOf(conduct)}>
        <dl class="figures">
          <Figure
            label="Times drawn"
            value={count(own.drawn)}
            detail={`${count(own.expected)} expected in ${plural(own.draws, 'draw')}`}
          />
          <Figure label="Dissents" value={count(cast(own, 'dissent'))} detail={share('dissent')} />
          <Figure label="Abstentions" value={count(cast(own, 'abstain'))} detail={share('abstain')} />
          <Figure label="Votes forced" value={count(own.forced)} detail={`${count(own.lost)} lost`} />
        </dl>
        {own.draws > 0 && (
          <figure>
            <figcaption>
              Times drawn <span class="key expected">expected</span>
              <span class="key range">where a fair lottery falls 99 times in 100</span>
            </figcaption>
            <Chart label="Times drawn against expectation" options={draws(conduct.auditors, name)} />
          </figure>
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
