import { z } from 'zod';
import { demand } from './errors.ts';
import type { MemberIndex } from './roster/roster.ts';
import { binary, decode, encode } from './wire/codec.ts';
import type { Statement } from './wire/statement.ts';
import type { Verifier } from './wire/verifier.ts';

/** Two statements for one slot. It convinces anyone who has the roster. */
export interface FaultProof {
  accused: MemberIndex;
  slot: string;
  bytes: Uint8Array;
}

const schema = z.strictObject({ version: z.literal(1), first: binary, second: binary });

/** Names what an honest peer signs at most once. */
function slotOf(statement: Statement): string | undefined {
  switch (statement.kind) {
    case 'header':
      return statement.number === null ? undefined : `header/${statement.number}`;
    case 'sentry-ballot':
    case 'pool-ballot':
      return `${statement.kind}/${statement.proposal}`;
    case 'lead':
    case 'prevote':
    case 'precommit':
      return `${statement.kind}/${statement.proposal}/${statement.round}`;
    default:
      return undefined;
  }
}

export function proveFault(first: Statement, second: Statement): FaultProof | undefined {
  const slot = slotOf(first);
  if (!slot || slot !== slotOf(second) || first.signer !== second.signer || first.id === second.id) {
    return undefined;
  }
  const bytes = encode(schema, { version: 1, first: first.bytes, second: second.bytes });
  return { accused: first.signer, slot, bytes };
}

export function readFaultProof(verifier: Verifier, bytes: Uint8Array): FaultProof {
  const { first, second } = decode(schema, bytes);
  const proof = proveFault(verifier.anyStatement(first), verifier.anyStatement(second));
  demand(proof, 'bad-proof', 'its statements do not conflict');
  return proof;
}
