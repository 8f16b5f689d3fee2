/** Says why an audit ended as it did. The page shows this before any detail. */
import type { VNode } from 'preact';
import type { Audit, BallotView } from '../../src/views.ts';
import { names, plural, visible } from '../format.ts';
import { STATE_STYLES } from '../parts/badge.tsx';

const MAX_REASONS = 3;

function explanation({ state, tier, ballots, needed, epoch }: Audit): string {
  const tally = ballots.filter(({ stage, certified }) => stage === 'pool' && certified);
  const cast = (verdict: string): number => tally.filter((ballot) => ballot.verdict === verdict).length;
  const dissents = `${cast('dissent')} of the ${tally.length} ballots in the tally dissent, and ${needed.dissents} are enough to reject.`;
  const passes = `${cast('pass')} of the ${tally.length} ballots in the tally pass, and ${needed.passes} are needed.`;
  switch (state) {
    case 'rejected':
      return `The pool blocked this output. ${dissents}`;
    case 'revoked':
      return `The sentries let this output through, and the pool revoked it later. ${dissents}`;
    case 'inconclusive':
      return `The pool reached no verdict, so the output was withheld. ${passes}`;
    case 'open':
      return 'No certificate has come yet, so the output is held back.';
    case 'expired':
      return `Epoch ${epoch} ended before this audit did, so the output was never delivered.`;
    case 'committed':
      if (tier === 'direct') return 'This output needed no audit: its tier is direct.';
      if (cast('pass') >= needed.passes) return `The pool accepted this output. ${passes}`;
      return `Every drawn sentry passed this output.${tally.length > 0 ? ' A later vote of the pool reached no verdict.' : ''}`;
  }
}

type Objection = BallotView & { auditors: Set<string> };

/** The commonest comes first, so that one compromised auditor cannot put its words at the top. */
function objections({ ballots }: Audit): Objection[] {
  const grouped = new Map<string, Objection>();
  for (const ballot of ballots.filter(({ verdict }) => verdict !== 'pass')) {
    const key = `${ballot.verdict} ${ballot.code} ${ballot.reason}`;
    const group = grouped.get(key) ?? { ...ballot, auditors: new Set() };
    group.auditors.add(ballot.auditor);
    grouped.set(key, group);
  }
  return [...grouped.values()].sort((a, b) => b.auditors.size - a.auditors.size);
}

export function Why({ audit }: { audit: Audit }): VNode {
  const reasons = objections(audit);
  const [tone] = STATE_STYLES[audit.tainted && audit.state === 'committed' ? 'tainted' : audit.state];
  return (
    <section class={`why panel ${tone}`} aria-label="Why">
      <p class="verdict">{explanation(audit)}</p>
      {reasons.slice(0, MAX_REASONS).map(({ code, reason, verdict, auditors }) => (
        <blockquote key={verdict + code + reason}>
          <span class="code">{code}</span> <bdi>{visible(reason)}</bdi>
          <p class="note">
            {verdict === 'dissent' ? 'Dissent' : 'Abstention'} by {names([...auditors].sort())}
          </p>
        </blockquote>
      ))}
      {reasons.length > MAX_REASONS && (
        <p class="note">The ballots give {plural(reasons.length - MAX_REASONS, 'more reason')}.</p>
      )}
      {audit.taintedBy.length > 0 && (
        <p>It builds on an output that was revoked, according to {names(audit.taintedBy)}.</p>
      )}
    </section>
  );
}
