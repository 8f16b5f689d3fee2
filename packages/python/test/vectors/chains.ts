/** Chains of rosters, and rows of an export that spans their epochs. */
import { deal, drawMessage, endorse, Roster, selectSentries, toHex } from '@venire/protocol';
import { seededRandom } from '../../../protocol/test/pool.ts';
import {
  ballot,
  DIRECT,
  direct,
  founding,
  header,
  idOf,
  OTHER_HASH,
  pack,
  pool,
  roster,
  sentry,
} from './forge.ts';
import { signed } from './rosters.ts';

const { suite, spec: first } = roster;
const signerOf = (member) => suite.signer(founding.secrets[member].identity);
const fresh = deal(5, 4, seededRandom('a second pool key'));

const after = (previous, changes = {}) => ({
  ...previous,
  ...{ epoch: previous.epoch + 1, predecessor: new Roster(previous, suite).id, ...changes },
});
const NEW_KEY = {
  poolKey: toHex(fresh.poolKey),
  auditors: first.auditors.map((auditor, at) => ({
    ...auditor,
    shareKey: toHex(fresh.shares[at].publicKey),
  })),
};
const endorsed = (spec, signers = [0, 1, 2, 3, 4]) => ({
  ...signed(spec),
  endorsements: signers.map((auditor) => endorse(spec, signerOf(auditor))),
});
const chain = (...epochs) => ({ ...epochs.at(-1), earlier: epochs.slice(0, -1) });

/** The writer leaves, so that the reader takes its place on the roster. */
const second = after(first, { agents: first.agents.slice(1), edges: [] });
const third = after(second, { ...NEW_KEY, agents: first.agents, edges: first.edges });
const rekeyed = after(first, NEW_KEY);
const following = (changes) => chain(founding.file, signed(after(first, changes)));
const stranger = suite.signer(founding.secrets[7].identity);
const [writer, reader, payer] = first.agents;

export const longChain = chain(founding.file, signed(second), endorsed(third));

const valid = [
  ['a second epoch with the same pool key', following({})],
  ['three epochs, the last with a new pool key', longChain],
  ['a first epoch that is endorsed, with nothing earlier', chain(endorsed(first))],
];

const invalid = [
  ['a later epoch alone', signed(second)],
  ['a chain without its first epoch', chain(signed(second), endorsed(third))],
  ['a chain without its middle epoch', chain(founding.file, endorsed(third))],
  ['an epoch twice', chain(founding.file, founding.file)],
  ['an epoch that skips a number', following({ epoch: 2 })],
  ['a fork: another first epoch', chain(signed({ seed: OTHER_HASH }), signed(second))],
  [
    'an earlier epoch with a wrong signature',
    chain({ ...first, signature: signed(second).signature }, signed(second)),
  ],
  ['an earlier epoch with a chain of its own', chain(chain(founding.file), signed(second))],
  ['null for the earlier epochs', { ...founding.file, earlier: null }],
  ['null for the endorsements', { ...founding.file, endorsements: null }],
  ['another operator', chain(founding.file, signed(after(first, { operator: payer.key }), stranger))],
  ['a new pool key that is not endorsed', following(NEW_KEY)],
  ['an endorsement too few', chain(founding.file, endorsed(rekeyed, [0, 1, 2, 3]))],
  ['endorsements out of order', chain(founding.file, endorsed(rekeyed, [1, 0, 2, 3, 4]))],
  ['endorsements of other terms', chain(founding.file, { ...endorsed(third), ...signed(rekeyed) })],
  ['a wrong endorsement where none is needed', chain(endorsed(first, [0, 0, 2, 3, 4]))],
  ['auditors in another order under the old pool key', following({ auditors: first.auditors.toReversed() })],
  ['another quorum under the old pool key', following({ policy: { ...first.policy, faults: 0 } })],
  ['a key under another name', following({ agents: [writer, reader, { ...payer, name: 'banker' }] })],
];

export const chains = Object.entries({ valid, invalid }).flatMap(([expected, cases]) =>
  cases.map(([name, file]) => ({ name, expected, text: JSON.stringify(file) })),
);

const [middle, newest] = [second, third].map((spec) => new Roster(spec, suite));
const headerOf = (under, fields = {}, options = {}) =>
  header({ roster: under.id, epoch: under.spec.epoch, ...fields }, { under, ...options });

function cleared(of, secrets) {
  const message = drawMessage(newest, idOf(of));
  const draw = suite.combine(
    new Map([0, 1, 2, 3].map((at) => [at, suite.shareSigner(secrets[at])(message)])),
  );
  const pass = (signer) => ballot('sentry-ballot', of, signer, 'p', {}, { under: newest });
  return {
    ...sentry(),
    header: of,
    draw: Buffer.from(draw),
    passes: selectSentries(newest, draw).sentries.map(pass),
  };
}

const row = (state, certificate, fields = {}) => ({
  ...{ proposal: idOf(certificate.header), state, certificates: [pack(certificate).toString('base64')] },
  ...fields,
});
const uncertified = (state, of, fields = {}) => ({
  ...{ proposal: idOf(of), state, certificates: [], header: Buffer.from(of).toString('base64') },
  ...fields,
});
const MOVED = { ...DIRECT, signer: 5, recipients: [] };
const newShares = fresh.shares.map(({ secret }) => secret);
const oldShares = founding.secrets.map(({ share }) => share);

export const history = [
  ['of the first epoch', 'committed', row('committed', sentry(), { epoch: 0 })],
  ['of the first epoch, which the row does not name', 'rejected', row('rejected', pool('ddd'))],
  [
    'by an agent in its new place',
    'committed',
    row('committed', direct(headerOf(middle, MOVED, { key: 6 }))),
  ],
  ['of the newest epoch', 'committed', row('committed', cleared(headerOf(newest), newShares), { epoch: 2 })],
  ['exported before its epoch ended', 'open', uncertified('open', header(), { epoch: 0 })],
  ['a header beside a certificate', 'malformed', row('committed', sentry(), { header: 'junk' })],
  ['expired', 'expired', uncertified('expired', header(), { epoch: 0 })],
  ['by an agent that has left', 'bad-signature', row('committed', direct(headerOf(middle, MOVED)))],
  ['a draw by the old pool key', 'bad-draw', row('committed', cleared(headerOf(newest), oldShares))],
  ['a row that names another epoch', 'wrong-roster', row('committed', sentry(), { epoch: 2 })],
  ['a row from beyond the chain', 'wrong-roster', uncertified('open', header(), { epoch: 3 })],
  [
    'a certificate from beyond the chain',
    'wrong-roster',
    row('committed', direct(header({ ...DIRECT, epoch: 3 }))),
  ],
  [
    "a header with one epoch's number and another's roster",
    'wrong-roster',
    row('committed', direct(headerOf(newest, { ...DIRECT, epoch: 0 }))),
  ],
  ['null for the epoch', 'malformed', row('committed', sentry(), { epoch: null })],
  ['expired in the newest epoch', 'bad-certificate', uncertified('expired', headerOf(newest), { epoch: 2 })],
  ['expired with no epoch', 'bad-certificate', uncertified('expired', header())],
  [
    'expired in an epoch that is not its own',
    'wrong-roster',
    uncertified('expired', headerOf(newest), { epoch: 0 }),
  ],
  ['open with no header', 'malformed', uncertified('open', header(), { epoch: 0, header: undefined })],
  ['expired with no header', 'malformed', uncertified('expired', header(), { epoch: 0, header: undefined })],
  [
    "expired with another proposal's header",
    'wrong-proposal',
    uncertified('expired', header(), { epoch: 0, proposal: OTHER_HASH }),
  ],
  ['expired though direct', 'bad-certificate', uncertified('expired', header(DIRECT), { epoch: 0 })],
  ['expired though decided', 'bad-certificate', row('expired', sentry(), { epoch: 0 })],
].map(([name, expected, value]) => ({ name, expected, row: value }));
