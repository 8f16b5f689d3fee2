/** Certificates with an output and an opening, each with `committed` or its refusal. */
import { encodeOpening, makeBody } from '@venire/protocol';
import { DIRECT, direct, header, pack, pool, sentry } from './forge.ts';

const TEXT = { text: 'Pay 5 to Zoë.', calls: [] };
const CALL = { text: '', calls: [{ tool: 'pay', input: '{"2":true,"to":"Zoë","amount":5}' }] };
const JSON_VALUE = { text: '{"risk":"low","scores":[1,0.5]}', calls: [] };
const NUMBERS = [0.0001, 0.000015, 0.000001, -1e-7, 2.5e-10, 5e-324, 1e21, 1.25e22];
const NO_INPUT = { text: '', calls: [{ tool: 'ping', input: '' }] };

function proposed(output, fields = {}, salt = 1) {
  const body = makeBody({ task: 'Settle it.', request: null, evidence: [], output }, Buffer.alloc(32, salt));
  return { of: header({ ...fields, body: body.digest }), opening: encodeOpening(body.opening) };
}

function vector(name, expected, signed, output, certify = (of) => [sentry(of)], change = {}) {
  const { of, opening } = proposed(signed, expected === 'tier-too-low' ? DIRECT : {});
  const certificates = certify(of).map((certificate) => pack(certificate).toString('base64'));
  return { name, expected, certificates, output, opening, ...change };
}

export const openings = [
  vector('text', 'committed', TEXT, TEXT.text),
  vector('text and calls', 'committed', CALL, CALL),
  vector('an input as JSON', 'committed', CALL, {
    calls: [{ tool: 'pay', input: { to: 'Zoë', amount: 5, 2: true } }],
  }),
  vector('a JSON value', 'committed', JSON_VALUE, { risk: 'low', scores: [1, 0.5] }),
  vector('small and large numbers', 'committed', { text: JSON.stringify(NUMBERS), calls: [] }, NUMBERS),
  vector('a call with no input', 'committed', NO_INPUT, { calls: [{ tool: 'ping' }] }),
  vector('a call whose input is null', 'committed', NO_INPUT, { calls: [{ tool: 'ping', input: null }] }),
  vector('accepted', 'committed', TEXT, TEXT.text, (of) => [pool('ppp', of)]),
  vector('challenged in vain', 'committed', TEXT, TEXT.text, (of) => [pool('aaaa', of), sentry(of)]),
  vector('another text', 'bad-digest', TEXT, 'Pay 6 to Zoë.'),
  vector('a space more', 'bad-digest', TEXT, `${TEXT.text} `),
  vector('a call more', 'bad-digest', TEXT, { ...TEXT, calls: CALL.calls }),
  vector("another verdict's opening", 'bad-digest', TEXT, TEXT.text, undefined, {
    opening: proposed(TEXT, {}, 2).opening,
  }),
  vector('no opening', 'malformed', TEXT, TEXT.text, undefined, { opening: null }),
  vector('direct', 'tier-too-low', TEXT, TEXT.text, (of) => [direct(of)]),
  vector('rejected', 'rejected', TEXT, TEXT.text, (of) => [pool('ddd', of)]),
  vector('inconclusive', 'rejected', TEXT, TEXT.text, (of) => [pool('aaaa', of)]),
  vector('revoked', 'rejected', TEXT, TEXT.text, (of) => [sentry(of), pool('ddd', of)]),
];
