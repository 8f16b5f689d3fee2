import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readJsonFile } from '@venire/files';
import { expect, test } from 'vitest';
import { readCard } from '../../src/ceremony/card.ts';
import { Journal } from '../../src/ceremony/journal.ts';
import { checkAccusation } from '../../src/ceremony/rounds/findings.ts';
import { commitmentFlaw } from '../../src/ceremony/rounds/frost.ts';
import { listFileSchema, openList } from '../../src/ceremony/rounds/list.ts';

const dir = fileURLToPath(new URL('../../../../test/fixtures/ceremony-v1', import.meta.url));

test('version 1: a card, a list and a journal open, and the proof in the journal still holds', () => {
  const { name, key, address, operator } = readCard(join(dir, 'card.json'));
  const list = openList(readJsonFile(join(dir, 'list.json'), listFileSchema), operator);
  expect(list.auditors[0]).toEqual({ name, key, address });

  const { id, state, findings } = new Journal(dir).read();
  expect([id, state]).toEqual([list.id, 'failed']);
  const [{ proof }] = findings;
  expect(commitmentFlaw(list, 2, proof.commitment.body)).toBeUndefined();
  expect(checkAccusation(list, proof)).toMatchObject({ name: 'c', reason: 'sent a bad share to a' });
});
