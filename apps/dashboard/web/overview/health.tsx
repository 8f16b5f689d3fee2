import type { VNode } from 'preact';
import type { Overview } from '../../src/views.ts';
import { visible } from '../format.ts';
import { State } from '../parts/badge.tsx';
import { Card } from '../parts/layout.tsx';
import { linkTo } from '../route.ts';

export function HealthCard({ auditors, epoch, quorum, gateway }: Overview): VNode {
  return (
    <Card title="Auditors" note={`Epoch ${epoch}. A quorum is ${quorum} of ${auditors.length}.`}>
      <ul class="peers">
        {auditors.map(({ name, state, links, provedFaulty, problem }) => (
          <li key={name}>
            <a href={linkTo.auditor(name)}>{name}</a>
            {provedFaulty && <State is="proved faulty" />}
            {state !== 'down' && (
              <span class="note" title="Its links to the other auditors">
                {links}/{auditors.length - 1} links
              </span>
            )}
            <State is={state} />
            {problem && <p class="note">{visible(problem)}</p>}
          </li>
        ))}
        {gateway && (
          <li>
            <span>gateway</span>
            <State is={gateway} />
          </li>
        )}
      </ul>
    </Card>
  );
}
