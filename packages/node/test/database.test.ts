import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Connection, isDamage } from '../src/ledger/connection.ts';
import { createLedger, openLedger } from '../src/ledger/open.ts';

const owner = { roster: 'r', peer: "o'brien" };

function newLedger() {
  const dir = mkdtempSync(join(tmpdir(), 'venire-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  createLedger(join(dir, 'ledger.db'), owner);
  return { dir, open: () => openLedger(join(dir, 'ledger.db'), owner).connection };
}

// Earlier ones can corrupt a file when two connections write and checkpoint at once: sqlite.org/wal.html#walresetbug
test('SQLite is 3.51.3 or later, which has the fix for the WAL-reset race', () => {
  const [version] = new Connection(':memory:').column('SELECT sqlite_version()');
  const [major, minor, patch] = version.split('.').map(Number);
  expect(major * 1e6 + minor * 1e3 + patch).toBeGreaterThanOrEqual(3_051_003);
});

test('closing a ledger releases its files, whatever statements were prepared', () => {
  const { dir, open } = newLedger();
  const connection = open();
  connection.run('INSERT INTO steps VALUES (?, ?)', 'key', 'proposal');
  connection.close();
  expect(readdirSync(dir)).toEqual(['ledger.db']);
});

test('texts that differ only after a NUL stay apart', () => {
  const connection = newLedger().open();
  for (const key of ['a', 'a\0b', 'a\0c'])
    connection.run('INSERT INTO steps VALUES (?, ?)', key, `${key.at(-1)}`);
  expect(connection.column('SELECT proposal FROM steps WHERE key = ?', 'a\0b')).toEqual(['b']);
  connection.close();
});

test.each(['exec', 'run', 'row', 'rows'])('a busy ledger is not taken for a damaged one by %s', (method) => {
  const { open } = newLedger();
  const [writer, other] = [open(), open()];
  writer.exec('BEGIN IMMEDIATE');
  other.exec('PRAGMA busy_timeout = 0');
  expect(() => other[method]('DELETE FROM steps RETURNING key')).toThrow(
    expect.toSatisfy((error) => /locked/.test(error.message) && !isDamage(error)),
  );
  for (const connection of [writer, other]) connection.close();
});
