import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { backUp, openCluster, restore } from '@venire/admin';
import { isSigningFenced, lockDir, openMemberDir, startAuditor } from '@venire/node';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../packages/node/src/ledger/connection.ts';

const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url);

async function backedUp() {
  const root = mkdtempSync(join(tmpdir(), 'venire-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [dir, backup, fresh] = ['cluster', 'backup', 'fresh'].map((name) => join(root, name));
  cpSync(fixture('v1'), dir, { recursive: true });
  cpSync(fixture('gateway-v1'), join(dir, 'gateway'), { recursive: true });
  return { root, dir, backup, fresh, made: await backUp(dir, backup) };
}

const AUDITOR = 'peers/auditor-1';
const SECRETS = ['operator.json', 'gateway/keys.json', `${AUDITOR}/key.json`, `${AUDITOR}/ledger.db`];
const modeOf = (...path) => statSync(join(...path)).mode & 0o777;
const textOf = (...path) => readFileSync(join(...path), 'utf8');

test('everything comes back, and secrets are private even if the backup lost its modes', async () => {
  const { dir, backup, fresh } = await backedUp();
  expect([modeOf(backup), ...SECRETS.map((file) => modeOf(backup, file))]).toEqual([
    0o700, 0o600, 0o600, 0o600, 0o600,
  ]);
  for (const file of SECRETS) chmodSync(join(backup, file), 0o644);
  expect((await restore(backup, fresh)).names.sort()).toEqual(['auditor-1', 'gateway', 'operator', 'reader']);
  for (const file of SECRETS) expect(modeOf(fresh, file)).toBe(0o600);
  for (const file of SECRETS.slice(0, 3)) expect(textOf(fresh, file)).toBe(textOf(dir, file));
  const certificatesIn = (root) =>
    new Connection(join(root, AUDITOR, 'ledger.db')).rows('SELECT * FROM certificates');
  expect(certificatesIn(fresh)).toEqual(certificatesIn(dir));
  expect(certificatesIn(fresh)).toHaveLength(4);
});

test('a backup changes nothing in the cluster, not even an old schema', async () => {
  const { dir } = await backedUp();
  expect(isSigningFenced(join(dir, AUDITOR))).toBe(false);
  for (const peer of [AUDITOR, 'peers/reader'])
    expect(
      readFileSync(join(dir, peer, 'ledger.db')).equals(readFileSync(fixture(`v1/${peer}/ledger.db`))),
    ).toBe(true);
});

test("an auditor's copy cannot sign, whether its folder or only its ledger is put back by hand", async () => {
  const { dir, backup } = await backedUp();
  await expect(startAuditor(await openMemberDir(join(backup, AUDITOR)))).rejects.toThrow(
    'venire roster renew',
  );
  cpSync(join(backup, AUDITOR, 'ledger.db'), join(dir, AUDITOR, 'ledger.db'));
  await expect(startAuditor(await openMemberDir(join(dir, AUDITOR)))).rejects.toThrow('is from a backup');
});

test("an agent's copy counts its unread messages as read, and still knows their steps", async () => {
  const { dir, backup, fresh, made } = await backedUp();
  expect([made.waiting, (await restore(backup, fresh)).waiting]).toEqual([{ reader: 2 }, { reader: 2 }]);
  const [before, after] = await Promise.all(
    [dir, fresh].map(async (one) => (await openCluster(one)).ledgerOf({ name: 'reader' })),
  );
  expect([before.queue('inbox').length, after.queue('inbox')]).toEqual([2, []]);
  for (const id of before.queue('inbox')) expect(after.body(id)).toEqual(before.body(id));
  expect(after.connection.rows('SELECT * FROM steps')).toEqual(before.connection.rows('SELECT * FROM steps'));
});

test('what is there is replaced only when asked and stopped, and is kept, silenced', async () => {
  const { dir, backup } = await backedUp();
  writeFileSync(join(dir, AUDITOR, 'notes.txt'), 'mine');
  const only = ['auditor-1'];
  await expect(restore(backup, dir, { only })).rejects.toThrow('holds auditor-1 already');
  const running = lockDir(join(dir, AUDITOR));
  await expect(restore(backup, dir, { only, replace: true })).rejects.toThrow('is in use');
  running.release();
  expect(isSigningFenced(join(dir, AUDITOR))).toBe(false);

  const { names, keptIn } = await restore(backup, dir, { only, replace: true });
  expect([names, textOf(keptIn, AUDITOR, 'notes.txt')]).toEqual([only, 'mine']);
  expect([dir, keptIn].map((root) => isSigningFenced(join(root, AUDITOR)))).toEqual([true, true]);
});

test.each([
  ['has changed', (backup) => appendFileSync(join(backup, AUDITOR, 'ledger.db'), 'x')],
  ['silent.json is missing', (backup) => rmSync(join(backup, AUDITOR, 'silent.json'))],
  ['has no backup.json', (backup) => rmSync(join(backup, 'backup.json'))],
  ['format version 2', (backup) => writeFileSync(join(backup, 'backup.json'), '{"version":2}')],
  [
    'is wrong',
    (backup) =>
      writeFileSync(
        join(backup, 'backup.json'),
        textOf(backup, 'backup.json').replace('"operator', '"../operator'),
      ),
  ],
])('a damaged backup restores nothing: %s', async (message, damage) => {
  const { dir, backup } = await backedUp();
  const before = readdirSync(dir);
  damage(backup);
  await expect(restore(backup, dir, { replace: true })).rejects.toThrow(message);
  expect([readdirSync(dir), isSigningFenced(join(dir, AUDITOR))]).toEqual([before, false]);
});

test("another cluster's backup is refused", async () => {
  const { root, dir } = await backedUp();
  cpSync(fixture('backup-v1'), join(root, 'other'), { recursive: true });
  await expect(restore(join(root, 'other'), dir, { replace: true })).rejects.toThrow('another cluster');
});

test('a damaged ledger leaves no backup behind, and a backup never overwrites', async () => {
  const { root, dir, backup, fresh } = await backedUp();
  await expect(backUp(dir, backup)).rejects.toThrow('exists already');
  writeFileSync(join(dir, AUDITOR, 'ledger.db'), 'rubbish'.repeat(1000));
  await expect(backUp(dir, fresh)).rejects.toThrow(/ledger\.db is damaged.*--only can leave auditor-1 out/);
  expect(readdirSync(root).sort()).toEqual(['backup', 'cluster']);
  await backUp(dir, fresh, ['reader']);
  expect(
    ['peers/reader', 'roster.json', 'operator.json'].map((part) => existsSync(join(fresh, part))),
  ).toEqual([true, true, false]);
});

test("an old backup does not take the operator back past a peer's roster, even with its own lost", async () => {
  const { root } = await backedUp();
  const [dir, old, backup] = ['moved', 'old', 'early'].map((name) => join(root, name));
  cpSync(fixture('epochs-v1'), dir, { recursive: true });
  mkdirSync(old);
  writeFileSync(join(old, 'roster.json'), JSON.stringify(JSON.parse(textOf(dir, 'roster.json')).earlier[0]));
  await backUp(old, backup);
  rmSync(join(dir, 'roster.json'));

  await expect(restore(backup, dir, { replace: true })).rejects.toThrow(
    'holds a newer roster than the backup',
  );
  expect(existsSync(join(dir, 'roster.json'))).toBe(false);
});
