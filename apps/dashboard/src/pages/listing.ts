import { FILTERS, LIST, type ListRequest, PAGE_ROWS } from '@venire/node';
import { MAX_LABEL_CHARS, nameSchema } from '@venire/protocol';
import { uniqBy } from 'es-toolkit';
import { z } from 'zod';
import type { ClusterView } from '../cluster/cluster-view.ts';
import type { PeerSource } from '../cluster/peer-source.ts';
import type { AuditRow, Listing } from '../views.ts';
import { mergeRows } from './merge.ts';
import { rowOf } from './rows.ts';

export const listingQuery = z.object({
  q: z.string().min(1).max(MAX_LABEL_CHARS, `no id has more than ${MAX_LABEL_CHARS} characters`).optional(),
  state: z.enum(FILTERS).optional(),
  agent: nameSchema.optional(),
  view: nameSchema.optional(),
  /** Positions differ between ledgers, so a cursor names its peer. */
  before: z
    .string()
    .regex(/^[^:]+:\d{1,9}:\d{1,9}$/, 'it is not a cursor')
    .optional(),
});

const matches = ({ id, run, step }: AuditRow, sought: string | undefined): boolean =>
  sought === undefined || id.startsWith(sought.toLowerCase()) || run === sought || step === sought;

type Page = Pick<Listing, 'rows' | 'older'>;

async function pageOf(cluster: ClusterView, source: PeerSource, request: ListRequest): Promise<Page> {
  const { rows, older } = await source.ask(LIST, request);
  const verified = rows.map((row) => rowOf(cluster.chain, row));
  return {
    rows: uniqBy(verified, ({ id }) => id).filter((row) => matches(row, request.sought)),
    older: older && `${source.name}:${older.epoch}:${older.position}`,
  };
}

/** Asks every peer, since any one may be behind or may hide an audit, and only agents hold `direct` outputs. */
async function searchAll(cluster: ClusterView, sought: string): Promise<Listing> {
  const { answers, missed } = await cluster.askAll((source) => pageOf(cluster, source, { sought }));
  const reports = answers.flatMap(({ source, answer }) =>
    answer.rows.map((row) => ({ peer: source.name, row })),
  );
  const rows = mergeRows(cluster.chain, reports).sort((a, b) => b.heldSinceMs - a.heldSinceMs);
  const read = answers.map(({ source }) => source.name);
  const cut = rows.length > PAGE_ROWS || answers.some(({ answer }) => answer.older);
  return { rows: rows.slice(0, PAGE_ROWS), read, missed, older: null, cut };
}

export async function listingOf(cluster: ClusterView, query: z.infer<typeof listingQuery>): Promise<Listing> {
  const { q: sought, state, agent } = query;
  const [view = query.view, epoch, position] = query.before?.split(':') ?? [];
  if (sought !== undefined && !view) return searchAll(cluster, sought);
  const before = query.before ? { epoch: Number(epoch), position: Number(position) } : undefined;
  const request = { sought, state, agent, before };
  const { source, answer } = await cluster.askOne((source) => pageOf(cluster, source, request), { view });
  const short = answer.rows.length < Math.floor(Math.min(PAGE_ROWS, cluster.usualAudits) / 2);
  // A peer whose unfiltered page is much shorter than the others' ledgers is behind, or is hiding audits.
  if (short && !view && !state && !agent) source.demote();
  return { ...answer, read: [source.name], missed: [], cut: false };
}
