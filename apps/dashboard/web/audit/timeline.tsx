import { dot, type PlotOptions, ruleY } from '@observablehq/plot';
import type { VNode } from 'preact';
import type { Audit } from '../../src/views.ts';
import { duration } from '../format.ts';
import { Card } from '../parts/card.tsx';
import { Chart } from '../parts/chart.tsx';

const KINDS = ['held', 'judged', 'joined', 'certificate'];

function lanes({ timeline }: Audit): PlotOptions {
  const moments = timeline.flatMap(({ peer, moments }) => moments.map((moment) => ({ peer, ...moment })));
  // One peer's claim of a very long wait must not flatten the others' lanes. The table has it in full.
  const ends = timeline
    .map(({ moments }) => moments.at(-1)?.afterMs ?? 0)
    .filter(Boolean)
    .sort((a, b) => a - b);
  const endMs = Math.min(ends.at(-1) ?? 1, 4 * (ends[ends.length >> 1] ?? 1));
  const longest = Math.max(...timeline.map(({ peer }) => peer.length));
  const title = ({ what, afterMs }: (typeof moments)[number]): string => `${duration(afterMs)}: ${what}`;
  return {
    height: 34 + 26 * timeline.length,
    marginTop: 4,
    marginRight: 24,
    marginLeft: Math.min(160, 24 + 7 * longest),
    x: { domain: [0, endMs], clamp: true, label: null, grid: true, ticks: 5, tickFormat: duration, inset: 8 },
    y: { label: null, domain: timeline.map(({ peer }) => peer), tickSize: 0 },
    color: { domain: KINDS, range: ['var(--muted)', 'var(--accent)', 'var(--series-pool)', 'var(--good)'] },
    symbol: { domain: KINDS, range: ['circle', 'diamond', 'triangle', 'square'] },
    marks: [
      ruleY(moments, { y: 'peer', x1: 0, x2: 'afterMs', stroke: 'var(--line-strong)' }),
      // A sentry that dissents joins the vote in the same instant, so those two marks stand apart.
      ...KINDS.map((kind) =>
        dot(
          moments.filter((moment) => moment.kind === kind),
          {
            y: 'peer',
            x: 'afterMs',
            fill: 'kind',
            symbol: 'kind',
            r: 4.5,
            dy: kind === 'joined' ? 6 : kind === 'judged' ? -3 : 0,
            title,
          },
        ),
      ),
    ],
  };
}

export function TimelineCard({ audit }: { audit: Audit }): VNode {
  return (
    <Card title="Timeline" note="Each peer’s own word, from when it first held the proposal">
      <figure>
        <figcaption>
          <span class="key held">held</span>
          <span class="key judged">judge answered</span>
          <span class="key pool">joined the vote</span>
          <span class="key certified">certificate</span>
        </figcaption>
        <Chart label="When each peer took each step" options={lanes(audit)} />
      </figure>
      <details class="passage">
        <summary>As a table</summary>
        <table>
          <tbody>
            {audit.timeline.map(({ peer, moments }) => (
              <tr key={peer}>
                <th scope="row">{peer}</th>
                <td>{moments.map(({ what, afterMs }) => `${what} at ${duration(afterMs)}`).join(', ')}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </details>
    </Card>
  );
}
