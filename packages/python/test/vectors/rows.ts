/** Rows of an export, each with its state or its refusal. */
import { DIRECT, direct, header, idOf, OTHER_HASH, pack, pool, sentry } from './forge.ts';

const base64 = (certificate) => pack(certificate).toString('base64');
const cleared = base64(sentry());
const [accepted, rejected, inconclusive] = ['ppp', 'ddd', 'aaaa'].map((votes) => base64(pool(votes)));
const row = (state, ...certificates) => ({ proposal: idOf(header()), state, certificates });
const open = { ...row('open'), header: header().toString('base64') };

/** A row whose certificate ends in padding, changed by `respell`. */
function padded(respell = (text) => text) {
  const of = ['a', 'ab', 'abc']
    .map((step) => header({ ...DIRECT, step }))
    .find((candidate) => base64(direct(candidate)).endsWith('=='));
  return { proposal: idOf(of), state: 'committed', certificates: [respell(base64(direct(of)))] };
}
const withSpareBit = (text) =>
  `${text.slice(0, -3)}${String.fromCharCode(text.charCodeAt(text.length - 3) + 1)}==`;

export const rows = [
  ['no certificate', 'open', open],
  ['open with no header', 'malformed', row('open')],
  ["open with another proposal's header", 'wrong-proposal', { ...open, proposal: OTHER_HASH }],
  ['a header beside a certificate', 'malformed', { ...open, ...row('committed', cleared) }],
  ['direct', 'committed', padded()],
  ['sentry', 'committed', row('committed', cleared)],
  ['accepted', 'committed', row('committed', accepted)],
  ['rejected', 'rejected', row('rejected', rejected)],
  ['inconclusive', 'inconclusive', row('inconclusive', inconclusive)],
  ['sentry and accepted', 'committed', row('committed', cleared, accepted)],
  ['sentry and inconclusive', 'committed', row('committed', cleared, inconclusive)],
  ['sentry and rejected', 'revoked', row('revoked', cleared, rejected)],
  ['rejected and sentry', 'revoked', row('revoked', rejected, cleared)],
  ['an unknown key', 'open', { ...open, note: 1 }],
  ['committed with no certificate', 'bad-certificate', row('committed')],
  ['committed though revoked', 'bad-certificate', row('committed', cleared, rejected)],
  ['revoked though never committed', 'bad-certificate', row('revoked', rejected)],
  ['an unknown state', 'bad-certificate', row('accepted', accepted)],
  ["another proposal's certificate", 'wrong-proposal', { ...padded(), proposal: OTHER_HASH }],
  ['an invalid certificate beside a valid one', 'bad-tally', row('committed', cleared, base64(pool('')))],
  ['two sentry certificates', 'malformed', row('committed', cleared, cleared)],
  ['two pool certificates', 'malformed', row('committed', rejected, accepted)],
  ['base64 without padding', 'malformed', padded((text) => text.slice(0, -2))],
  ['base64 with a spare bit', 'malformed', padded(withSpareBit)],
  ['base64 with a line end', 'malformed', padded((text) => `${text}\n`)],
  ['base64 with a letter outside ASCII', 'malformed', padded((text) => `é${text}`)],
  ['a short proposal', 'malformed', { ...row('open'), proposal: 'ab' }],
  ['no list of certificates', 'malformed', { ...row('open'), certificates: null }],
  ['a list for a row', 'malformed', []],
].map(([name, expected, value]) => ({ name, expected, row: value }));
