/** A peer whose folder is wrong stops with status 2, says what to do, and changes nothing. */

import { copyFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Connection } from '../../packages/node/src/ledger/connection.ts';
import { TestCluster } from '../support/cluster.ts';

const [ours, theirs] = [new TestCluster(), new TestCluster()];
const firstRoster = join(ours.cwd, 'first-roster.json');
let copies = 0;

/** A copy of an auditor's folder, which never gets as far as signing. */
function copyOf(name) {
  const home = join(ours.cwd, `copy-${++copies}`);
  cpSync(ours.homeOf(name), home, { recursive: true });
  return home;
}

function edit(path, change) {
  writeFileSync(path, JSON.stringify(change(JSON.parse(readFileSync(path, 'utf8')))));
}

const keysIn = (home) =>
  readdirSync(home).includes('key.json') && readFileSync(join(home, 'key.json'), 'utf8');

async function expectRefusal(home, message) {
  const keys = keysIn(home);
  const { status, stderr } = await ours.run('node', '--home', home);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  expect(keysIn(home)).toBe(keys);
}

beforeAll(async () => {
  await Promise.all([ours, theirs].map((cluster) => cluster.init({ auditors: 4 })));
  copyFileSync(join(ours.dir, 'roster.json'), firstRoster);
  await ours.up();
  await ours.succeed('roster', 'renew');
  await ours.succeed('down');
});

afterAll(() => Promise.all([ours, theirs].map((cluster) => cluster.dispose())));

test("another cluster's roster", async () => {
  const home = copyOf('auditor-1');
  copyFileSync(join(theirs.dir, 'roster.json'), join(home, 'roster.json'));
  await expectRefusal(home, /not on the roster.*another cluster's, copy this cluster's from the operator/);
});

test('a roster that was edited', async () => {
  const home = copyOf('auditor-1');
  edit(join(home, 'roster.json'), (roster) => ({ ...roster, policy: { ...roster.policy, sentries: 1 } }));
  await expectRefusal(home, /roster\.json was changed after the operator signed it. Restore the original/);
});

test('an empty volume, or none', async () => {
  const home = join(ours.cwd, 'volume');
  const message = /volume is not a peer's folder.*mount/i;
  const { status, stderr } = await ours.run('node', '--home', home);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  mkdirSync(home);
  await expectRefusal(home, message);
  expect(readdirSync(home)).toEqual([]);
});

test('a key that is not on the roster', async () => {
  const home = copyOf('auditor-1');
  rmSync(join(home, 'key.json'));
  copyFileSync(join(theirs.homeOf('auditor-1'), 'key.json'), join(home, 'key.json'));
  await expectRefusal(home, /key\.json is not on the roster.*venire roster add/);
});

test('the roster of an old epoch', async () => {
  const home = copyOf('auditor-1');
  copyFileSync(firstRoster, join(home, 'roster.json'));
  await expectRefusal(home, /old epoch 0.*has been in epoch 1.*copy the newest roster\.json/);
});

test('a ledger with a newer schema', async () => {
  const home = copyOf('auditor-1');
  const database = new Connection(join(home, 'ledger.1.db'));
  database.exec('PRAGMA user_version = 999');
  database.close();
  await expectRefusal(home, /ledger\.1\.db.*999.*Upgrade Venire/);
});

test.each(['key.json', 'peer.json', 'roster.json', 'directory.json'])(
  '%s in a newer format',
  async (file) => {
    const home = copyOf('auditor-1');
    edit(join(home, file), (value) => ({ ...value, version: 999 }));
    await expectRefusal(home, new RegExp(`${file}.*999.*Upgrade Venire`));
  },
);
