import type { VNode } from 'preact';
import type { Audit } from '../../src/views.ts';
import { plural, shortId } from '../format.ts';
import { AuditTable } from '../parts/audit-table.tsx';
import { Card } from '../parts/layout.tsx';
import { linkTo } from '../route.ts';

export function LineageCards({ audit: { parents, descendants, moreDescendants } }: { audit: Audit }): VNode {
  const held = parents.filter((parent) => typeof parent !== 'string');
  const unheld = parents.filter((parent) => typeof parent === 'string');
  const tainted = descendants.filter(({ tainted }) => tainted).length;
  const counted = `${moreDescendants ? 'The nearest ' : ''}${plural(descendants.length, 'output')}`;
  return (
    <>
      {parents.length > 0 && (
        <Card title="Parents" note="The outputs that this one builds on">
          {held.length > 0 && <AuditTable rows={held} />}
          {unheld.map((id) => (
            <p key={id} class="aside">
              <a href={linkTo.audit(id)}>{shortId(id)}</a> is not in the same ledgers. It may be a direct
              output, or from an earlier epoch.
            </p>
          ))}
        </Card>
      )}
      {descendants.length > 0 && (
        <Card title="Built on it" note={`${counted}, ${tainted || 'none'} of them tainted`}>
          <AuditTable rows={descendants} />
        </Card>
      )}
    </>
  );
}
