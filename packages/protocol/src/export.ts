/** One line of an exported ledger, and how anyone with the roster checks it. */
import { z } from 'zod';
import { toBase64 } from './bytes.ts';
import { holding, holds, NOTHING_HELD, readCertificate, type State, stateOf } from './certificate.ts';
import { demand } from './errors.ts';
import { hash } from './wire/codec.ts';
import type { Verifier } from './wire/verifier.ts';

export interface ExportRow {
  proposal: string;
  state: State;
  /** In base64. Each carries its own format version. */
  certificates: string[];
}

const rowSchema = z.object({ proposal: hash, state: z.string(), certificates: z.array(z.string()) });

/** Throws a `Refusal` unless each certificate verifies and together they give the row's state. */
export function verifyRow(verifier: Verifier, value: unknown): void {
  const row = rowSchema.safeParse(value).data;
  demand(row, 'malformed', 'it is not a row of { proposal, state, certificates }');
  let holdings = NOTHING_HELD;
  for (const encoded of row.certificates) {
    const bytes = Buffer.from(encoded, 'base64');
    // Node.js skips stray characters and spare bits, which would let a changed row pass.
    demand(toBase64(bytes) === encoded, 'malformed', 'a certificate is not in plain base64');
    const certificate = readCertificate(verifier, bytes);
    demand(certificate.header.id === row.proposal, 'wrong-proposal', 'a certificate is for another proposal');
    demand(!holds(holdings, certificate.path), 'malformed', `it has two ${certificate.path} certificates`);
    holdings = holding(holdings, certificate);
  }
  const state = stateOf(holdings);
  demand(row.state === state, 'bad-certificate', `it says ${row.state}, but its certificates say ${state}`);
}
