/** One peer's account of an audit, less whatever in it fails a check. */
import { BALLOT_SLOT, type Holding } from '@venire/node';
import {
  attempt,
  bundleSchema,
  type Certificate,
  type Chain,
  type Draw,
  decode,
  demand,
  type Header,
  type PoolBallot,
  type Reason,
  Refusal,
  readCertificate,
  readOpinion,
  readReason,
  type SentryBallot,
  SLOT,
  type Stage,
  type StoredOpinion,
} from '@venire/protocol';
import { fromBase64, headerOf, rowOf } from '../pages/rows.ts';
import type { Moment, Row } from '../views.ts';

export interface Account {
  peer: string;
  holding: Holding;
  header: Header;
  certificates: Certificate[];
  draw?: Draw;
  ballots: (SentryBallot | PoolBallot)[];
  /** Each counts only where a ballot commits to it. */
  reasons: Reason[];
  parents: Row[];
  descendants: Row[];
  /** The rest is unsigned. */
  opinions: Partial<Record<Stage, StoredOpinion>>;
  forcedBy?: string;
  moments: Moment[];
  problems: string[];
}

function readFact(
  chain: Chain,
  account: Account,
  slot: string,
  bytes: Uint8Array,
): Omit<Moment, 'afterMs'> | undefined {
  const { header } = account;
  const verifier = chain.verifier(header.epoch);
  if (slot === SLOT.joined) return { kind: 'joined', what: 'joined the vote' };
  if (slot === SLOT.draw) account.draw = verifier.draw(header.id, bytes);
  if (slot === SLOT.forcedBy)
    account.forcedBy = verifier.roster.members[Number(Buffer.from(bytes).toString())]?.name;
  const [own] = slot === BALLOT_SLOT ? decode(bundleSchema, bytes).ballots : [];
  if (own) account.ballots.push(verifier.about(header, own, 'pool-ballot'));
  if (slot.startsWith(SLOT.sentryBallot))
    account.ballots.push(verifier.about(header, bytes, 'sentry-ballot'));
  const stage = (['sentry', 'pool'] as const).find((stage) => slot === SLOT.opinion + stage);
  if (!stage) return undefined;
  const opinion = readOpinion(bytes);
  account.opinions[stage] = opinion;
  return { kind: 'judged', what: `${stage} judge said ${opinion.verdict}` };
}

/** Throws a `Refusal` if it is not even about this proposal. */
export function readAccount(chain: Chain, id: string, peer: string, holding: Holding): Account {
  const header = headerOf(chain, holding);
  demand(header.id === id, 'wrong-proposal', 'its header is of another proposal');
  const account: Account = {
    ...{ peer, holding, header, certificates: [], ballots: [], reasons: [], parents: [], descendants: [] },
    ...{ opinions: {}, moments: [{ kind: 'held', what: 'held', afterMs: 0 }], problems: [] },
  };
  const check = (atMs: number | null, read: () => Omit<Moment, 'afterMs'> | undefined): void => {
    const moment = attempt(read);
    if (moment instanceof Refusal) account.problems.push(moment.message);
    else if (moment && atMs !== null)
      account.moments.push({ ...moment, afterMs: Math.max(0, atMs - holding.heldSinceMs) });
  };

  for (const { slot, bytes, atMs } of new Map(holding.facts.map((fact) => [fact.slot, fact])).values())
    check(atMs, () => readFact(chain, account, slot, fromBase64(bytes)));
  for (const { bytes, atMs } of holding.certificates) {
    check(atMs, () => {
      const certificate = readCertificate(chain.verifier(header.epoch), fromBase64(bytes));
      demand(certificate.header.id === id, 'wrong-proposal', 'a certificate is for another proposal');
      account.certificates.push(certificate);
      return { kind: 'certificate', what: `${certificate.path} certificate` };
    });
  }
  for (const bytes of holding.reasons)
    check(null, () => void account.reasons.push(readReason(fromBase64(bytes))));
  check(null, () => void readLineage(chain, account));
  account.moments.sort((a, b) => a.afterMs - b.afterMs);
  return account;
}

/** Signed headers name their parents, so kinship needs nobody's word. */
function readLineage(chain: Chain, account: Account): void {
  const { holding, header } = account;
  account.parents = holding.parents
    .map((row) => rowOf(chain, row))
    .filter(({ id }) => header.parents.includes(id));
  const line = new Set([header.id]);
  for (const row of holding.descendants) {
    const { id, parents } = headerOf(chain, row);
    demand(
      parents.some((parent) => line.has(parent)),
      'wrong-proposal',
      'it lists a descendant that is none',
    );
    line.add(id);
    account.descendants.push(rowOf(chain, row));
  }
}
