import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readCard } from '@venire/cluster/ceremony/card';
import { Journal } from '@venire/cluster/ceremony/journal';
import { tryCharge } from '@venire/cluster/ceremony/rounds/findings';
import { commitmentFlaw } from '@venire/cluster/ceremony/rounds/frost';
import { listFileSchema, openList } from '@venire/cluster/ceremony/rounds/list';
import { readJsonFile } from '@venire/peer/home/files';
import { expect, test } from 'vitest';

const dir = fileURLToPath(new URL('../../../../test/fixtures/ceremony-v1', import.meta.url));

test('version 1: a card, a list and a journal open, and the proof in the journal still holds', () => {
  const { name, key, address, operator } = readCard(join(dir, 'card.json'));
  const list = openList(readJsonFile(join(dir, 'list.json'), listFileSchema), operator);
  expect(list.auditors[0]).toEqual({ name, key, address });

  const { id, state, findings } = new Journal(dir).read();
  expect([id, state]).toEqual([list.id, 'failed']);
  const [{ proof }] = findings;
  expect(commitmentFlaw(list, 2, proof.commitment.body)).toBeUndefined();
  expect(tryCharge(list, proof)).toMatchObject({ name: 'c', reason: 'sent a bad share to a' });
});
