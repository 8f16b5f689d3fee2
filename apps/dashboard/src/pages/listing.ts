import { FILTERS, LIST, type ListRequest, PAGE_ROWS } from '@venire/node';
import { MAX_LABEL_CHARS, nameSchema } from '@venire/protocol';
import { z } from 'zod';
import type { Source } from '../cluster/source.ts';
import type { Watch } from '../cluster/watch.ts';
import type { Listing, Row } from '../views.ts';
import { mergeRows } from './merge.ts';
import { rowOf } from './rows.ts';

export const listingQuery = z.object({
  q: z.string().min(1).max(MAX_LABEL_CHARS, `no id has more than ${MAX_LABEL_CHARS} characters`).optional(),
  state: z.enum(FILTERS).optional(),
  agent: nameSchema.optional(),
  view: nameSchema.optional(),
  /** Positions are one ledger's own, so a cursor names its peer. */
  before: z
    .string()
    .regex(/^[^:]+:\d{1,9}:\d{1,9}$/, 'it is not a cursor')
    .optional(),
});

const matches = ({ id, run, step }: Row, sought: string | undefined): boolean =>
  sought === undefined || id.startsWith(sought.toLowerCase()) || run === sought || step === sought;

async function pageOf(
  watch: Watch,
  source: Source,
  request: ListRequest,
): Promise<Pick<Listing, 'rows' | 'older'>> {
  const { rows, older } = await source.ask(LIST, request);
  return {
    rows: [
      ...new Map(rows.map((row) => rowOf(watch.chain, row)).map((row) => [row.id, row])).values(),
    ].filter((row) => matches(row, request.sought)),
    older: older && `${source.name}:${older.epoch}:${older.position}`,
  };
}

/** Any one peer may be behind or hide an audit, and only agents hold `direct` outputs. */
async function searchAll(watch: Watch, sought: string): Promise<Listing> {
  const { answers, missed } = await watch.askAll((source) => pageOf(watch, source, { sought }));
  const rows = mergeRows(
    watch.chain,
    answers.flatMap(({ source, answer }) => answer.rows.map((row) => ({ peer: source.name, row }))),
  ).sort((a, b) => b.heldSinceMs - a.heldSinceMs);
  const cut = rows.length > PAGE_ROWS || answers.some(({ answer }) => answer.older);
  return {
    rows: rows.slice(0, PAGE_ROWS),
    read: answers.map(({ source }) => source.name),
    missed,
    older: null,
    cut,
  };
}

export async function listingOf(watch: Watch, query: z.infer<typeof listingQuery>): Promise<Listing> {
  const { q: sought, state, agent } = query;
  const [view = query.view, epoch, position] = query.before?.split(':') ?? [];
  if (sought !== undefined && !view) return searchAll(watch, sought);
  const before = query.before ? { epoch: Number(epoch), position: Number(position) } : undefined;
  const { source, answer } = await watch.askOne(
    (source) => pageOf(watch, source, { sought, state, agent, before }),
    { view },
  );
  const short = answer.rows.length < Math.floor(Math.min(PAGE_ROWS, watch.usualAudits) / 2);
  if (short && !view && !state && !agent) source.demote();
  return { ...answer, read: [source.name], missed: [], cut: false };
}
