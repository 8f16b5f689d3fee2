import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { verifyRow } from '../../verify/src/export.ts';
import { toBase64 } from '../src/bytes.ts';
import { certify, readCertificate, STATES, stateOf } from '../src/certificate.ts';
import { attempt, Refusal } from '../src/errors.ts';
import { proveFault, readFaultProof } from '../src/fault.ts';
import { Verifier } from '../src/wire/verifier.ts';
import { makePool } from './pool.ts';

const pool = await makePool();
const verifier = new Verifier(pool.roster);
const header = pool.header();
const cleared = pool.sentryCertificate();
const rejected = pool.poolCertificate(['pass', 'dissent', 'dissent', 'dissent', 'dissent']);

const refusalOf = ({ bytes }, by = verifier) => attempt(() => readCertificate(by, bytes)).code;

describe.each([cleared, rejected])('a $path certificate', (certificate) => {
  test('verifies from the roster alone, and from no other roster', async () => {
    expect(readCertificate(new Verifier(pool.roster), certificate.bytes).header.id).toBe(header.id);
    expect(refusalOf(certificate, new Verifier((await makePool({ seed: 'other' })).roster))).toBe(
      'wrong-roster',
    );
  });

  test('fails after a change to any one of its bytes', () => {
    const survivors = [...certificate.bytes.keys()].filter((at) => {
      const bytes = certificate.bytes.with(at, certificate.bytes[at] ^ (1 << (at % 8)));
      return refusalOf({ bytes }) === undefined;
    });
    expect(survivors).toEqual([]);
  });

  test('fails after any few changes', () => {
    const changes = fc.uniqueArray(
      fc.tuple(fc.nat(certificate.bytes.length - 1), fc.integer({ min: 1, max: 255 })),
      {
        minLength: 1,
        maxLength: 3,
        selector: ([at]) => at,
      },
    );
    const property = fc.property(changes, (edits) => {
      const bytes = edits.reduce(
        (edited, [at, mask]) => edited.with(at, edited[at] ^ mask),
        certificate.bytes,
      );
      expect(refusalOf({ bytes })).toBeDefined();
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('true signatures make no false certificate', () => {
  const other = pool.header({ number: 2 });

  test('a sentry certificate needs the drawn sentries, each passing this proposal', () => {
    const candidates = [
      ...pool.roster.auditors.map((auditor) => pool.ballot('sentry-ballot', auditor, header, 'pass')),
      ...cleared.draw.sentries.flatMap((sentry) => [
        pool.ballot('sentry-ballot', sentry, header, 'dissent'),
        pool.ballot('sentry-ballot', sentry, other, 'pass'),
        pool.ballot('pool-ballot', sentry, header, 'pass'),
      ]),
    ];
    const seat = (pass) => fc.oneof(fc.constant([pass]), fc.subarray(candidates, { maxLength: 2 }));
    const property = fc.property(fc.tuple(...cleared.passes.map(seat)), (seats) => {
      const passes = seats.flat();
      const genuine = passes.map(({ id }) => id).join() === cleared.passes.map(({ id }) => id).join();
      expect(refusalOf(certify({ ...cleared, passes })) === undefined).toBe(genuine);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("another proposal's draw does not count", () => {
    const draw = pool.draw(other);
    const passes = draw.sentries.map((sentry) => pool.ballot('sentry-ballot', sentry, header, 'pass'));
    expect(refusalOf(certify({ ...cleared, draw, passes }), new Verifier(pool.roster))).toBe('bad-draw');
  });

  test('a pool certificate needs a quorum of precommits, for its tally, from one round', () => {
    const [first, ...rest] = rejected.precommits;
    const vote = (signer, kind, fields) =>
      pool.signers[signer].sign(kind, {
        proposal: header.id,
        round: 0,
        tally: rejected.tally.digest,
        ...fields,
      });
    const withLast = (last) =>
      refusalOf(certify({ ...rejected, precommits: [first, ...rest.slice(0, -1), ...last] }));
    expect(withLast([vote(6, 'precommit')])).toBeUndefined();
    expect(withLast([])).toBe('bad-certificate');
    expect(withLast([first])).toBe('bad-certificate');
    expect(withLast([vote(6, 'precommit', { round: 1 })])).toBe('bad-certificate');
    expect(withLast([vote(6, 'precommit', { tally: null })])).toBe('bad-certificate');
    expect(withLast([vote(6, 'precommit', { proposal: other.id })])).toBe('wrong-proposal');
    expect(withLast([vote(6, 'prevote')])).toBe('malformed');
    expect(withLast([vote(7, 'precommit')])).toBe('wrong-role');
  });

  test('a tally with too few ballots does not count, whoever precommitted it', () => {
    expect(refusalOf(pool.poolCertificate(['dissent', 'dissent', 'dissent']))).toBe('bad-tally');
  });

  test('no certificate stands in for a higher tier', () => {
    expect(refusalOf(pool.sentryCertificate(pool.header({ tier: 'pool' })))).toBe('tier-too-low');
    expect(refusalOf(certify({ path: 'direct', header }))).toBe('tier-too-low');
    expect(
      refusalOf(certify({ path: 'direct', header: pool.header({ tier: 'direct', number: null }) })),
    ).toBe('tier-too-low');
  });
});

test.each([
  [true, null, 'committed'],
  [true, 'accepted', 'committed'],
  [true, 'inconclusive', 'committed'],
  [true, 'rejected', 'revoked'],
  [false, 'accepted', 'committed'],
  [false, 'rejected', 'rejected'],
  [false, 'inconclusive', 'inconclusive'],
  [false, null, 'open'],
])('sentry certificate %s and pool outcome %s make a proposal %s', (held, outcome, state) => {
  expect(stateOf({ cleared: held, outcome })).toBe(state);
});

describe('an exported row', () => {
  const rowOf = (state, ...certificates) => ({
    proposal: header.id,
    state,
    certificates: certificates.map(({ bytes }) => toBase64(bytes)),
  });
  const isValid = (row) => !(attempt(() => verifyRow(verifier, row)) instanceof Refusal);

  test('verifies with the state that its certificates give, and no other', () => {
    const statesFor = (...certificates) => STATES.filter((state) => isValid(rowOf(state, ...certificates)));
    expect([statesFor(), statesFor(cleared), statesFor(rejected), statesFor(cleared, rejected)]).toEqual([
      ['open'],
      ['committed'],
      ['rejected'],
      ['revoked'],
    ]);
  });

  test('fails under another id, with a certificate twice, or with base64 that only decodes alike', () => {
    const row = rowOf('committed', cleared);
    expect(isValid({ ...row, proposal: pool.header({ number: 2 }).id })).toBe(false);
    expect(isValid(rowOf('committed', cleared, cleared))).toBe(false);
    expect(isValid({ ...row, certificates: [`${row.certificates[0]}\n`] })).toBe(false);
  });
});

test('a fault proof needs two different statements, by one signer, for one slot', () => {
  const ballot = (auditor, verdict, kind = 'pool-ballot') => pool.ballot(kind, auditor, header, verdict);
  const vote = (round, tally) => pool.signers[0].sign('prevote', { proposal: header.id, round, tally });
  const accused = (first, second) => {
    const proof = proveFault(first, second);
    return proof && readFaultProof(verifier, proof.bytes).accused;
  };
  expect(accused(ballot(3, 'pass'), ballot(3, 'dissent'))).toBe(3);
  expect(accused(vote(1, null), vote(1, header.id))).toBe(0);
  expect(accused(header, pool.header({ step: 'again' }))).toBe(7);
  expect(accused(ballot(3, 'pass'), ballot(3, 'pass'))).toBeUndefined();
  expect(accused(ballot(3, 'pass'), ballot(4, 'dissent'))).toBeUndefined();
  expect(accused(ballot(3, 'pass', 'sentry-ballot'), ballot(3, 'dissent'))).toBeUndefined();
  expect(accused(vote(1, null), vote(2, header.id))).toBeUndefined();
});
