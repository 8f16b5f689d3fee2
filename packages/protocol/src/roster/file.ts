/** `roster.json`: the terms in readable form, and the operator's signature on their id. */
import { z } from 'zod';
import { concat, domainTag, fromHex, toHex } from '../bytes.ts';
import { isSoundKey } from '../crypto/ed25519.ts';
import { loadSuite } from '../crypto/load.ts';
import type { Sign } from '../crypto/suite.ts';
import { isSoundThresholdKey } from '../crypto/threshold.ts';
import { InputError } from '../errors.ts';
import { hex } from '../wire/codec.ts';
import { Roster } from './roster.ts';
import { type Terms, termsFlaw, termsSchema } from './terms.ts';

const fileSchema = z.strictObject({ ...termsSchema.shape, signature: hex(64) });
export type RosterFile = z.infer<typeof fileSchema>;

const signedBytes = (roster: Roster): Uint8Array => concat(domainTag('roster'), fromHex(roster.id));

export async function signRoster(terms: Terms, operator: Sign): Promise<RosterFile> {
  const roster = await soundRoster(terms, 'the new roster');
  return { ...terms, signature: toHex(operator(signedBytes(roster))) };
}

/** `source` names the file in errors. */
export async function openRoster(file: unknown, source: string): Promise<Roster> {
  const { version } = z.object({ version: z.number() }).safeParse(file).data ?? { version: 1 };
  if (version > 1)
    throw new InputError(`${source} has format version ${version}. Upgrade Venire to read it.`);
  const parsed = fileSchema.safeParse(file);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new InputError(`${source} is not a roster (${issue?.path.join('.') || 'top'}: ${issue?.message}).`);
  }
  const { signature, ...terms } = parsed.data;
  const roster = await soundRoster(terms, source);
  if (!roster.suite.verifier(fromHex(terms.operator))(signedBytes(roster), fromHex(signature))) {
    throw new InputError(`${source} was changed after the operator signed it. Restore the original.`);
  }
  return roster;
}

async function soundRoster(terms: Terms, source: string): Promise<Roster> {
  const suite = await loadSuite();
  const flaw = termsFlaw(terms) ?? keyFlaw(terms);
  if (flaw) throw new InputError(`In ${source}, ${flaw}`);
  return new Roster(terms, suite);
}

function keyFlaw({ operator, auditors, agents, poolKey }: Terms): string | undefined {
  const weak =
    [{ name: 'the operator', key: operator }, ...auditors, ...agents].find(
      ({ key }) => !isSoundKey(fromHex(key)),
    ) ??
    [{ name: 'the pool', shareKey: poolKey }, ...auditors].find(
      ({ shareKey }) => !isSoundThresholdKey(fromHex(shareKey)),
    );
  return weak && `a key of ${weak.name} is not a point of prime order. Make a new one.`;
}
