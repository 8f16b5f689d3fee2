/** A proposal as one line of a list. */

import { type Path, parseBody, readCertificate, SLOT, type State, toBase64 } from '@venire/protocol';
import type { Value } from '../ledger/database.ts';
import type { EpochLedger } from './ledger-reader.ts';
import { pace } from './pace.ts';
import { type Beat, PREVIEW_CHARS, type QueryRow } from './routes.ts';
import { commonest } from './support.ts';

// A peer that only caught up stores a header and its certificate together, which times nothing.
const WITNESSED = `(producer = ? OR EXISTS (SELECT 1 FROM facts WHERE proposal = id AND slot = '${SLOT.admitted}'))`;

const SENTRY_PATH = `WHEN cleared THEN iif(number IS NULL, 'direct', 'sentry')`;
const POOL_PATH = `WHEN outcome IS NOT NULL THEN 'pool'`;

const beatColumns = (path: string): string => `held_since_ms, state, ${path},
  CASE WHEN ${WITNESSED} THEN max(0, (SELECT at_ms FROM certificates WHERE proposal = id AND path = ${path}) - held_since_ms) END`;

/** An audit may have two certificates. The sentries' ended the producer's wait, and the pool's has the last word. */
const FIRST_CERTIFIED = beatColumns(`CASE ${SENTRY_PATH} ${POOL_PATH} END`);
const LAST_CERTIFIED = beatColumns(`CASE ${POOL_PATH} ${SENTRY_PATH} END`);

type BeatColumns = [number, State, Path | null, number | null];

const beatOf = ([heldSinceMs, state, path, tookMs]: BeatColumns): Beat => ({
  heldSinceMs,
  state,
  path,
  tookMs,
});

export function beatsWhere({ ledger, self }: EpochLedger, condition: string, ...values: Value[]): Beat[] {
  const sql = `SELECT ${FIRST_CERTIFIED} FROM proposals WHERE ${condition}`;
  return ledger.connection.rows<BeatColumns>(sql, self ?? null, ...values).map(beatOf);
}

export const hasBody = ({ ledger }: EpochLedger, id: string): boolean =>
  ledger.connection.column('SELECT 1 FROM bodies WHERE proposal = ?', id).length > 0;

function previewOf(volume: EpochLedger, id: string): string | null {
  if (!hasBody(volume, id)) return null;
  const known = volume.previews.get(id);
  if (known !== undefined) return known;
  const bytes = volume.ledger.body(id);
  if (!bytes) return null;
  const { text, calls } = parseBody(bytes).output;
  const whole = [text, ...calls.map(({ tool, input }) => `${tool}(${input})`)].join(' ').trim();
  // Copied, since a slice would keep the whole output alive.
  const preview = Buffer.from(whole.slice(0, PREVIEW_CHARS)).toString();
  volume.previews.set(id, preview);
  return preview;
}

function objectionTo({ ledger, decoder }: EpochLedger, id: string): string | null {
  const bytes = ledger.certificate(id, 'pool');
  const certificate = bytes && readCertificate(decoder, bytes);
  if (certificate?.path !== 'pool') return null;
  const wanted = certificate.tally.outcome === 'rejected' ? ['dissent'] : ['dissent', 'abstain'];
  const codes = certificate.tally.ballots.flatMap(({ verdict, code }) =>
    wanted.includes(verdict) ? code : [],
  );
  return commonest(codes) ?? null;
}

/** Leaves out an id that the ledger does not hold. */
export async function rowsOf(volume: EpochLedger, ids: string[]): Promise<QueryRow[]> {
  const sql = `SELECT header, tainted, ${LAST_CERTIFIED} FROM proposals WHERE id = ?`;
  const [rows, turn]: [QueryRow[], () => Promise<void>] = [[], pace()];
  for (const id of ids) {
    await turn();
    const [found] = volume.ledger.connection.rows<[Uint8Array, number, ...BeatColumns]>(
      sql,
      volume.self ?? null,
      id,
    );
    if (!found) continue;
    const [header, tainted, ...columns] = found;
    const beat = beatOf(columns);
    const objection = beat.state === 'committed' ? null : objectionTo(volume, id);
    const preview = previewOf(volume, id);
    rows.push({
      ...beat,
      epoch: volume.epoch,
      header: toBase64(header),
      tainted: tainted === 1,
      preview,
      objection,
    });
  }
  return rows;
}
