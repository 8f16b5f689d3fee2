/** Checks all the certificates of one proposal together. */
import {
  attempt,
  type Certificate,
  type Chain,
  checkOutput,
  demand,
  type Header,
  holding,
  holds,
  NOTHING_HELD,
  type Output,
  Refusal,
  readCertificate,
  type State,
  stateOf,
  toBase64,
  type Verifier,
} from '@venire/protocol';

export function fromBase64(encoded: string, what: string): Uint8Array {
  const bytes = Buffer.from(encoded, 'base64');
  // Node.js skips stray characters and spare bits, which would let a changed row pass.
  demand(toBase64(bytes) === encoded, 'malformed', `${what} is not in plain base64`);
  return bytes;
}

/** For the epoch that the first of a proposal's certificates names. */
export const verifierFor = (chain: Chain, [first]: string[]): Verifier =>
  first === undefined
    ? chain.verifier(chain.epochs - 1)
    : chain.verifierOf(fromBase64(first, 'a certificate'));

/** One proposal's certificates, from base64, and the state that they give it. */
export function readCertificates(
  verifier: Verifier,
  encodings: string[],
  proposal?: string,
): { certificates: Certificate[]; state: State } {
  const certificates: Certificate[] = [];
  let holdings = NOTHING_HELD;
  for (const encoded of encodings) {
    const certificate = readCertificate(verifier, fromBase64(encoded, 'a certificate'));
    const wanted = proposal ?? (certificates[0] ?? certificate).header.id;
    demand(certificate.header.id === wanted, 'wrong-proposal', 'a certificate is for another proposal');
    demand(!holds(holdings, certificate.path), 'malformed', `it has two ${certificate.path} certificates`);
    holdings = holding(holdings, certificate);
    certificates.push(certificate);
  }
  return { certificates, state: stateOf(holdings) };
}

/** Throws a `Refusal`, whose message is a sentence, unless all verify and commit any `expected` output. */
export function verifyCertificates(
  chain: Chain,
  encodings: string[],
  expected?: { output: Output; opening: string },
): { header: Header; certificates: Certificate[]; state: State } {
  const read = attempt(() => readCertificates(verifierFor(chain, encodings), encodings));
  if (read instanceof Refusal) throw new Refusal(read.code, `The certificate is not valid: ${read.message}.`);
  const header = read.certificates[0]?.header;
  demand(header, 'malformed', 'There is no certificate to check.');
  const flaw = expected && attempt(() => checkOutput(header, read.state, expected.output, expected.opening));
  if (flaw) throw new Refusal(flaw.code, `The certificate does not commit this output: ${flaw.message}.`);
  return { header, ...read };
}
