/** One row a proposal, from what several peers say of it. */
import { bySupport } from '@venire/node';
import type { Chain } from '@venire/protocol';
import type { Row } from '../views.ts';

export interface PeerAnswer {
  peer: string;
  row: Row;
}

export const medianOf = (values: number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

/** Whether an honest auditor is among the peers. Agents count for nothing, since any number may be compromised. */
export function holdsHonest({ current }: Chain, peers: string[]): boolean {
  return peers.filter((peer) => current.named(peer)?.role === 'auditor').length >= current.oneHonest;
}

function merge(chain: Chain, reports: [PeerAnswer, ...PeerAnswer[]]): Row {
  const lone = new Set<string>();
  const peersOf = (group: PeerAnswer[]): string[] => group.map(({ peer }) => peer);

  /** A peer that is behind has nothing to say, so what an honest one knows outranks any number of those. */
  function choose(keyOf: (row: Row) => unknown): Row {
    const groups = bySupport(reports, ({ row }) => keyOf(row));
    const vouched = groups.filter((group) => holdsHonest(chain, peersOf(group)));
    const chosen = vouched.find(([{ row }]) => keyOf(row)) ?? vouched[0] ?? groups[0] ?? reports;
    if (vouched.length === 0) for (const peer of peersOf(chosen)) lone.add(peer);
    return chosen[0].row;
  }

  const { state, path } = choose((row) => (row.path || row.state !== 'open') && `${row.state} ${row.path}`);
  const alike = reports.filter(({ row }) => row.path === path);
  return {
    ...{ ...reports[0].row, state, path },
    tainted: choose((row) => row.tainted).tainted,
    preview: choose((row) => row.preview).preview,
    objection: choose((row) => row.objection).objection,
    heldSinceMs: medianOf(reports.map(({ row }) => row.heldSinceMs)) ?? 0,
    tookMs: medianOf(alike.flatMap(({ row }) => row.tookMs ?? [])) ?? null,
    wordOf: [...lone],
  };
}

/** A peer that repeats a row is heard once. */
export function mergeRows(chain: Chain, reports: PeerAnswer[]): Row[] {
  const distinct = bySupport(reports, ({ peer, row }) => `${peer} ${row.id}`).map(([first]) => first);
  const order = reports.map(({ row }) => row.id);
  return bySupport(distinct, ({ row }) => row.id)
    .map((group) => merge(chain, group))
    .sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
}
