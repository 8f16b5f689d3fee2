import type { VNode } from 'preact';
import type { Audit } from '../../src/views.ts';
import { names, shortId } from '../format.ts';
import { Missed } from '../parts/audit-table.tsx';
import { Badge } from '../parts/badge.tsx';
import { Card, Download, Snippet } from '../parts/layout.tsx';

export function CertificateCard({ audit }: { audit: Audit }): VNode {
  const { id, state, certificates, epoch, missed } = audit;
  const file = `${shortId(id)}.jsonl`;
  const line = { proposal: id, state, certificates: certificates.map(({ base64 }) => base64) };
  const held = certificates.length > 0;
  return (
    <Card title="Certificate" tools={held && <Download name={file} line={line} />}>
      {!held && <p class="aside">No peer that answered holds one, so nothing here is an approval.</p>}
      {certificates.map(({ path, signers, heldBy }) => (
        <div key={path} class="signed">
          <Badge tone="good" icon="seal" label={`${path} certificate verified`} />
          <p>
            Signed by {names(signers)}, under the roster of epoch {epoch}.
          </p>
          <p class="note" title={names(heldBy)}>
            Held by {heldBy.length > 2 ? `${heldBy.length} peers` : names(heldBy)}.
          </p>
        </div>
      ))}
      <Missed peers={missed} />
      <Snippet label="Proposal" text={id} />
      {held && <Snippet label="To check it yourself" text={`venire verify ${file}`} />}
    </Card>
  );
}
