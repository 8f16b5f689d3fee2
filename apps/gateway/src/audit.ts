/** The gateway's own routes: audit any output, and look a verdict up. */
import { randomUUID } from 'node:crypto';
import { toClaim } from '@venire/judges/records/claim';
import { isAbsent } from '@venire/judges/records/shape';
import { exportRow, latestOfStep } from '@venire/peer/ledger/reports';
import { assert, InputError, TIERS } from '@venire/protocol';
import { label, MAX_LABEL_CHARS } from '@venire/protocol/wire/statement';
import { z } from 'zod';
import { bodyOf, type Call, tierFor } from './call.ts';
import { deny } from './errors.ts';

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
  const tier = tierFor(call, claim.output, data.tier ?? undefined);

  return call.seats.use(call.agent, async (peer) => {
    await peer.preflight(claim, call.signal);
    const verdict = await peer.sendClaim(claim, {
      run: data.run ?? undefined,
      step: id,
      tier,
      signal: call.signal,
    });
    if (verdict.state !== 'committed') call.log(`${verdict.proposal} is ${verdict.state}`);
    const row = peer.host.ledger.proposal(verdict.proposal);
    assert(row, 'a verdict is stored before it is given');
    // The ledger's state, since the pool may have revoked a commit already.
    const { state, certificates } = exportRow(peer.host.ledger, row);
    const blocked = state !== 'committed' && !call.settings.shadow;
    return Response.json({ id, ...verdict, state, blocked, certificates, feedback: peer.feedback(verdict) });
  });
}

export function findVerdict(call: Call, id: string): Promise<Response> {
  return call.seats.use(call.agent, async ({ host: { ledger, verifier, home } }) => {
    const self = home.self.index;
    const row = ledger.proposal(id) ?? latestOfStep(ledger, id, self);
    if (row?.parties[0] !== self)
      throw deny('verdict_not_found', `${call.agent} has no output with that id.`);
    return Response.json({ id: verifier.statement(row.header, 'header').step, ...exportRow(ledger, row) });
  });
}
