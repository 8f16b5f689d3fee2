/** A stored cluster whose roster has changed once. */
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCluster, rebuildLedger } from '@venire/admin';
import { openMemberDir } from '@venire/node';
import { attempt, openChain } from '@venire/protocol';
import { verifyHistoryRow } from '@venire/verify';
import { beforeEach, expect, test } from 'vitest';
import { verifyCertificate } from '../packages/venire/src/verify.ts';
import { jsonLines, scratch, venire } from './support/cluster.ts';

const STORED = new URL('fixtures/epochs-v1/', import.meta.url);
const read = (name) => readFileSync(new URL(name, STORED), 'utf8');
const file = JSON.parse(read('roster.json'));
const rows = jsonLines(read('ledger.jsonl'));
let dir: string;

beforeEach(() => {
  dir = scratch();
  cpSync(STORED, dir, { recursive: true });
  return () => rmSync(dir, { recursive: true });
});

test("an auditor's folder opens with its share from the ceremony, and its ledgers export as they did", async () => {
  const home = await openMemberDir(join(dir, 'peers/auditor-1'));
  expect([home.roster.spec.epoch, home.directory.roster]).toEqual([1, home.roster.id]);
  expect(jsonLines((await venire(['ledger', 'export', '--cluster', dir])).stdout)).toEqual(rows);
});

test('each row verifies in its own epoch, and the first roster alone vouches for no later one', async () => {
  const [whole, first] = await Promise.all([file, file.earlier[0]].map((one) => openChain(one, 'roster')));
  expect(rows.map((row) => `${row.state} ${verifyHistoryRow(whole, row)}`)).toEqual([
    'committed 0',
    'expired 0',
    'rejected 1',
  ]);
  const under = (row) => attempt(() => verifyHistoryRow(first, row));
  expect(rows.map(under)).toMatchObject([0, { code: 'bad-certificate' }, { code: 'wrong-roster' }]);
});

test('the library says which epoch a certificate is of', async () => {
  expect(await verifyCertificate(rows[0].certificates, file)).toMatchObject({ epoch: 0, ended: true });
  expect(await verifyCertificate(rows[2].certificates, file)).toMatchObject({ epoch: 1, ended: false });
  await expect(verifyCertificate(rows[2].certificates, { ...file, earlier: [] })).rejects.toThrow(
    'an earlier epoch is missing',
  );
});

test("a folder goes by its peer's roster when that is newer, and knows who is local", async () => {
  writeFileSync(join(dir, 'roster.json'), JSON.stringify(file.earlier[0]));
  rmSync(join(dir, 'directory.json'));
  const cluster = await openCluster(dir);
  expect([cluster.chain.epochs, cluster.services.map(({ name }) => name)]).toEqual([2, ['auditor-1']]);
  expect(cluster.addressOf({ name: 'auditor-4' })).toBe(
    JSON.parse(read('directory.json')).addresses['auditor-4'],
  );
});

test('a roster whose storing was cut short still has its directory', async () => {
  rmSync(join(dir, 'peers'), { recursive: true });
  renameSync(join(dir, 'directory.json'), join(dir, 'directory.next.json'));
  expect((await openCluster(dir)).directory).toEqual(JSON.parse(read('directory.json')));
});

test('an export says when the first ledger is gone, and a rebuild replaces only that one', async () => {
  const home = join(dir, 'peers/auditor-1');
  rmSync(join(home, 'ledger.db'));
  expect((await venire(['ledger', 'export', '--cluster', dir])).stderr).toContain('no ledger of epoch 0');
  const cluster = await openCluster(dir);
  const rebuild = () => rebuildLedger(cluster, cluster.peer('auditor-1'));
  expect(await rebuild()).toMatchObject({ certificates: null, emptied: [{ epoch: 0, keptAs: null }] });

  cluster.ledgerOf({ name: 'auditor-1' }, 0).connection.exec('PRAGMA user_version = 99');
  await expect(rebuild()).rejects.toThrow('Upgrade Venire');
});
