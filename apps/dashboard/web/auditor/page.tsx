import type { VNode } from 'preact';
import type { AuditorRecord, Overview } from '../../src/views.ts';
import { count, names } from '../format.ts';
import { useLive } from '../live.ts';
import { State } from '../parts/badge.tsx';
import { Card, Download, Properties, Snippet, Table, useTitle } from '../parts/layout.tsx';
import { Empty, Pending } from '../parts/notice.tsx';
import { linkTo } from '../route.ts';
import { ConductCards, coverageOf } from './conduct.tsx';

function TokensCard({ record: { usage, name } }: { record: AuditorRecord }): VNode {
  return (
    <Card title="Judges and tokens" note={usage && coverageOf(usage)}>
      {usage ? (
        <Table kind="numbers" headings={['Judge', 'Calls', 'Tokens in', 'Out']}>
          {(['sentry', 'pool'] as const).map((stage) => (
            <tr key={stage}>
              <th scope="row">{stage}</th>
              <td>{count(usage[stage].calls)}</td>
              <td>{count(usage[stage].input)}</td>
              <td>{count(usage[stage].output)}</td>
            </tr>
          ))}
        </Table>
      ) : (
        <p class="aside">Only {name}’s own ledger has these, and it cannot be read now.</p>
      )}
    </Card>
  );
}

function ProofsCard({ record: { name, proofs } }: { record: AuditorRecord }): VNode {
  return (
    <Card title="Fault proofs">
      {proofs.length === 0 && (
        <p class="aside">No auditor that answered holds one. Being outvoted proves nothing.</p>
      )}
      {proofs.map(({ epoch, slot, base64, heldBy }) => {
        const [kind, proposal = ''] = slot.split('/');
        return (
          <div key={epoch} class="signed">
            <p>
              In epoch {epoch}, it signed two different statements of the kind <code>{kind}</code> on{' '}
              <a href={linkTo.audit(proposal)}>one audit</a>. Both signatures are verified.
            </p>
            <p class="note">Held by {names(heldBy)}.</p>
            <Download
              name={`${name}-fault-${epoch}.json`}
              line={{ accused: name, epoch, slot, proof: base64 }}
            />
          </div>
        );
      })}
      {proofs.length > 0 && (
        <Snippet label="To take it out of the pool" text={`venire roster remove ${name}`} />
      )}
    </Card>
  );
}

export function AuditorPage({ name, overview }: { name: string; overview?: Overview }): VNode {
  const { value: record, problem } = useLive<AuditorRecord>(`auditors/${encodeURIComponent(name)}`);
  useTitle(name);
  if (!record && problem?.status === 404) {
    return (
      <Empty title={problem.message}>
        <a href={linkTo.overview()}>The first page lists the auditors.</a>
      </Empty>
    );
  }
  if (!record) return <Pending problem={problem} />;
  const health = overview?.auditors.find((auditor) => auditor.name === name);
  const hasLeft = overview && !health;
  const epochs = `from epoch ${record.epochs[0]}${hasLeft ? ` to epoch ${record.epochs.at(-1)}` : ''}`;
  return (
    <>
      <h1>
        {record.name} {health && <State is={health.state} />}
        {record.proofs.length > 0 && <State is="proved faulty" />}
      </h1>
      <Properties values={{ 'In the pool': epochs, Key: <code>{record.key}</code> }} />
      <div class="columns">
        <div class="stack">
          <ConductCards record={record} />
        </div>
        <div class="stack">
          <ProofsCard record={record} />
          <TokensCard record={record} />
        </div>
      </div>
    </>
  );
}
