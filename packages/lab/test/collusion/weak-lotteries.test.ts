import { ed25519 } from '@noble/curves/ed25519.js';
import { ed25519PublicKey, ed25519Verifier, toHex, utf8 } from '@venire/protocol';
import { Random } from '@venire/sim';
import { describe, expect, test } from 'vitest';
import { signWithChosenNonces } from '../../src/collusion/weak/chosen-nonce.ts';
import { privateVrf } from '../../src/collusion/weak/private-vrf.ts';
import { publicHash } from '../../src/collusion/weak/public-hash.ts';
import { signatureHash } from '../../src/collusion/weak/signature-hash.ts';

test('a signer that chooses its nonce has many signatures on one message, and each verifies', () => {
  const random = new Random(1);
  const [secret, message] = [random.bytes(32), utf8('one message')];
  const publicKey = ed25519PublicKey(secret);
  const signatures = Array.from({ length: 10 }, signWithChosenNonces(secret)(message, random.bytes(64)));
  expect(new Set(signatures.map(toHex)).size).toBe(10);
  for (const signature of signatures) {
    expect(ed25519Verifier(publicKey)(message, signature)).toBe(true);
    expect(ed25519.verify(signature, message, publicKey, { zip215: false })).toBe(true);
  }
});

describe.each(Object.entries({ signatureHash, publicHash, privateVrf }))('%s', (_, make) => {
  const lottery = (changes) => make({ auditors: 7, colluders: 2, sentries: 2, ...changes }, new Random(1));

  test('seats everyone about equally when it is left alone', async () => {
    const draws = Array.from({ length: 105 }, (await lottery()).fair);
    for (const draw of draws) expect(new Set(draw).size).toBe(2);
    // 30 each are expected, with a standard deviation of 4.6.
    for (let auditor = 0; auditor < 7; auditor++)
      expect(Math.abs(draws.filter((draw) => draw.includes(auditor)).length - 30)).toBeLessThan(18);
  });

  test.each([
    { colluders: 2, sentries: 2, taken: 2 },
    { colluders: 2, sentries: 3, taken: 2 },
    { colluders: 4, sentries: 2, taken: 2 },
    { colluders: 0, sentries: 2, taken: 0 },
    { colluders: 7, sentries: 7, taken: 7 },
  ])('gives $colluders colluders $taken of $sentries seats under attack', async ({ taken, ...setting }) => {
    for (const draw of Array.from({ length: 8 }, (await lottery(setting)).rigged)) {
      expect(new Set(draw).size).toBe(setting.sentries);
      expect(draw.filter((auditor) => auditor < setting.colluders)).toHaveLength(taken);
    }
  });
});
