/** The gateway's own routes: audit any output, and look a verdict up. */
import { randomUUID } from 'node:crypto';
import { type Claim, InputError, label, MAX_LABEL_CHARS, TIERS } from '@venire/protocol';
import { isAbsent, toClaim } from '@venire/records';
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

  // This only fails early in an outage. Sending checks the size, so the body is encoded once.
  await call.agents.call(call.agent, 'preflight', NO_CLAIM, call.signal);
  const { verdict, state, certificates, feedback } = await sendForAudit(call, claim, labels);
  const blocked = state !== 'committed' && !call.settings.shadow;
  return Response.json({ id, ...verdict, state, blocked, certificates, feedback });
}

export async function findVerdict({ agent, agents, handles, signal }: Call, id: string): Promise<Response> {
  // The second form finds a response by the id in the upstream's own records.
  const found = await agents.call(agent, 'findVerdict', [id, handles.sealId(id)], signal);
  if (!found) throw deny('verdict_not_found', `${agent} has no output with that id.`);
  return Response.json(found);
}
