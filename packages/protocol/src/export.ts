/** One line of an exported ledger, and how anyone with the roster checks it. */
import { z } from 'zod';
import { toBase64 } from './bytes.ts';
import {
  type Certificate,
  holding,
  holds,
  NOTHING_HELD,
  readCertificate,
  type State,
  stateOf,
} from './certificate.ts';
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
  const { state } = readCertificates(verifier, row.certificates, row.proposal);
  demand(row.state === state, 'bad-certificate', `it says ${row.state}, but its certificates say ${state}`);
}

/** One proposal's certificates, from base64, and the state that they give it. */
export function readCertificates(
  verifier: Verifier,
  encodings: string[],
  proposal?: string,
): { certificates: Certificate[]; state: State } {
  const certificates: Certificate[] = [];
  let holdings = NOTHING_HELD;
  for (const encoded of encodings) {
    const bytes = Buffer.from(encoded, 'base64');
    // Node.js skips stray characters and spare bits, which would let a changed row pass.
    demand(toBase64(bytes) === encoded, 'malformed', 'a certificate is not in plain base64');
    const certificate = readCertificate(verifier, bytes);
    const wanted = proposal ?? (certificates[0] ?? certificate).header.id;
    demand(certificate.header.id === wanted, 'wrong-proposal', 'a certificate is for another proposal');
    demand(!holds(holdings, certificate.path), 'malformed', `it has two ${certificate.path} certificates`);
    holdings = holding(holdings, certificate);
    certificates.push(certificate);
  }
  return { certificates, state: stateOf(holdings) };
}
