/** The gateway's own routes: audit any output, and look a verdict up. */
import { randomUUID } from 'node:crypto';
import { historyRow, latestOfStep, type Node } from '@venire/node';
import {
  assert,
  type Claim,
  encodeOpening,
  InputError,
  label,
  MAX_LABEL_CHARS,
  parseBody,
  TIERS,
} from '@venire/protocol';
import { isAbsent, toClaim } from '@venire/records';
import type { HistoryRow } from '@venire/verify';
import { z } from 'zod';
import { bodyOf, type Call, sendForAudit } from './call.ts';
import { deny } from './errors.ts';

const NO_CLAIM: Claim = { task: '', evidence: [], output: { text: '', calls: [] } };

const name = z.union([z.string(), z.int().transform(String)]).pipe(label);
const addressingSchema = z.object({ id: name.nullish(), run: name.nullish(), tier: z.enum(TIERS).nullish() });

/** Every verdict is a 200, since the audit is what was asked for. `blocked` says what to do. */
export async function audit(call: Call): Promise<Response> {
  const { fields } = await bodyOf(call);
  if (!isAbsent(fields.agent) && fields.agent !== call.agent) {
    throw new InputError(`it names another agent than ${call.agent}, whose key it carries`);
  }
  const { data, error } = addressingSchema.safeParse(fields);
  if (!data) {
    const field = String(error.issues[0]?.path[0]);
    const wanted =
      field === 'tier' ? `one of ${TIERS.join(', ')}` : `text of 1 to ${MAX_LABEL_CHARS} characters`;
    throw new InputError(`${field} must be ${wanted}`);
  }
  const claim = toClaim(fields);
  const id = data.id ?? randomUUID();
  const labels = { run: data.run ?? undefined, step: id, tier: data.tier ?? undefined, signal: call.signal };

  return call.seats.use(call.agent, async (peer) => {
    // Only to fail at once in an outage. Sending checks the size, so the body is encoded once.
    await peer.preflight(NO_CLAIM, call.signal);
    const verdict = await sendForAudit(call, peer, claim, labels);
    const stored = lookUp(peer.node, verdict.proposal);
    assert(stored, 'a verdict is stored before it is given');
    // The ledger's state, since the pool may have revoked a commit already.
    const { state, certificates } = stored.row;
    const blocked = state !== 'committed' && !call.settings.shadow;
    return Response.json({ id, ...verdict, state, blocked, certificates, feedback: peer.feedback(verdict) });
  });
}

export function findVerdict(call: Call, id: string): Promise<Response> {
  return call.seats.use(call.agent, async (peer) => {
    // The second finds a response by the id in the upstream's own records.
    const find = (): Found | undefined => lookUp(peer.node, id) ?? lookUp(peer.node, call.handles.sealId(id));
    let found = find();
    // It may have been revoked while the gateway was down or cut off. Other verdicts are served even in an outage.
    if (found?.isRevocable) {
      await peer.current(call.signal);
      found = find();
    }
    if (!found) throw deny('verdict_not_found', `${call.agent} has no output with that id.`);
    // With the opening of a blocked output, its client could test guesses at it.
    const body = found.row.state === 'committed' ? found.body() : undefined;
    return Response.json({ ...found.row, opening: body && encodeOpening(parseBody(body).opening) });
  });
}

interface Found {
  row: HistoryRow & { id: string };
  isRevocable: boolean;
  body(): Uint8Array | undefined;
}

/** One of the agent's own outputs, by its proposal's id or its step, from the newest epoch back. */
function lookUp({ home, ledgers }: Node, id: string): Found | undefined {
  const now = home.roster.terms.epoch;
  for (const epoch of ledgers.epochs.toReversed()) {
    const ledger = ledgers.at(epoch);
    const self = home.chain.at(epoch).named(home.name)?.index ?? -1;
    const row = ledger.proposal(id) ?? latestOfStep(ledger, id, self);
    if (row?.parties[0] !== self) continue;
    const { step } = home.chain.verifier(epoch).statement(row.header, 'header');
    const isRevocable = row.state === 'committed' && row.number !== null && row.outcome === null;
    return {
      row: { id: step, ...historyRow(ledger, row, epoch, epoch < now) },
      isRevocable,
      body: () => ledger.body(row.id),
    };
  }
  return undefined;
}
