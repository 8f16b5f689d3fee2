import type { VNode } from 'preact';
import type { Row } from '../../src/views.ts';
import { clock, dateAndTime, duration, names, shortId, visible } from '../format.ts';
import { linkTo } from '../route.ts';
import { State } from './badge.tsx';

function Line({ row }: { row: Row }): VNode {
  const { id, agent, state, path, tainted, preview, objection, heldSinceMs, tookMs } = row;
  return (
    <tr>
      <td class="id">
        <a class="row-link" href={linkTo.audit(id)}>
          {shortId(id)}
        </a>
      </td>
      <td class="state">
        <State is={state} /> {tainted && <State is="tainted" />}
        {row.wordOf.length > 0 && <p class="note">according to {names(row.wordOf)}</p>}
      </td>
      <td class="agent">{agent}</td>
      <td class="preview">
        {objection && <span class="code">{objection}</span>}
        {preview === null ? <i class="note">no body is held</i> : <bdi>{visible(preview)}</bdi>}
      </td>
      <td class="path note">
        {path} {tookMs !== null && path !== 'direct' && duration(tookMs)}
      </td>
      <td class="when note" title={`${dateAndTime(heldSinceMs)}, epoch ${row.epoch}`}>
        {clock(heldSinceMs)}
      </td>
    </tr>
  );
}

export function Rows({ rows }: { rows: Row[] }): VNode {
  return (
    <table class="rows">
      <thead>
        <tr>
          <th class="id">Id</th>
          <th class="state">State</th>
          <th class="agent">Agent</th>
          <th class="preview">Output</th>
          <th class="path">Decided by</th>
          <th class="when">Time</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <Line key={row.id} row={row} />
        ))}
      </tbody>
    </table>
  );
}

interface PagerProps {
  before: string | undefined;
  older: string | null | undefined;
  link: (before?: string) => string;
}

export function Pager({ before, older, link }: PagerProps): VNode | null {
  if (!before && !older) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {before && (
        <a class="button" href={link()}>
          Newest
        </a>
      )}
      {older && (
        <a class="button" href={link(older)} onClick={() => scrollTo(0, 0)}>
          Older
        </a>
      )}
    </nav>
  );
}

export function Missed({ peers }: { peers: string[] }): VNode | null {
  return peers.length > 0 ? <p class="aside">Could not read {names(peers)}.</p> : null;
}
