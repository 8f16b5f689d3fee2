import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { storeMaintenance } from '@venire/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createLedger, openLedger } from '../src/ledger/open.ts';
import { pruneBodies, sweep } from '../src/ledger/retention.ts';
import { scrub } from '../src/ledger/scrub.ts';

const HOUR_MS = 3_600_000;

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'venire-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

function ledgerWith(proposals) {
  const [path, owner] = [join(scratch(), 'ledger.db'), { roster: 'r', peer: 'p' }];
  createLedger(path, owner);
  const ledger = openLedger(path, owner);
  const bytes = new Uint8Array(1);
  for (const { id, hours = 100, state = 'committed', queue } of proposals) {
    const header = { id, signer: 0, number: 1, recipients: [], parents: [], run: 'r', step: id, bytes };
    const decision = { state, cleared: true, outcome: null, strike: false };
    ledger.write([
      { kind: 'header', header, atMs: Date.now() - hours * HOUR_MS },
      { kind: 'body', proposal: id, bytes },
      ...(state === 'open' ? [] : [{ kind: 'certificate', proposal: id, path: 'sentry', bytes, decision }]),
      ...(queue ? [{ kind: 'queued', queue, proposal: id }] : []),
    ]);
  }
  ledger.commit();
  return ledger;
}

const bodiesIn = (ledger) => ledger.connection.column('SELECT proposal FROM bodies ORDER BY rowid');
const many = (count, fields) =>
  Array.from({ length: count }, (_, index) => ({ ...fields, id: fields.id + index }));

const MIXED = [
  { id: 'done' },
  { id: 'undecided', state: 'open' },
  { id: 'voted on again', queue: 'open' },
  { id: 'challenged', queue: 'challenges' },
  { id: 'unread', queue: 'inbox' },
  { id: 'undelivered', queue: 'outbox/5' },
  { id: 'young', hours: 1 },
];

test('only old bodies that nothing waits for go, and no certificate', async () => {
  const ledger = ledgerWith(MIXED);
  expect(await pruneBodies(ledger, Date.now() - 2 * HOUR_MS)).toBe(1);
  expect(bodiesIn(ledger)).toEqual(MIXED.slice(1).map(({ id }) => id));
  expect(await pruneBodies(ledger, Date.now() - 2 * HOUR_MS, { ended: true })).toBe(3);
  expect(bodiesIn(ledger)).toEqual(['unread', 'undelivered', 'young']);
  expect(ledger.certificatesAfter(0, 100)).toHaveLength(6);
});

test('whole batches of bodies that must stay do not hide the ones behind them', async () => {
  const ledger = ledgerWith([...many(150, { id: 'unread', queue: 'inbox' }), ...many(150, { id: 'done' })]);
  expect(await pruneBodies(ledger, Date.now())).toBe(150);
});

test("a sweep covers every epoch, and the operator's period can only lengthen twice the horizon", async () => {
  const ledgers = [0, 1].map(() =>
    ledgerWith([
      { id: 'open', state: 'open' },
      ...[1000, 100, 3, 1].map((hours) => ({ id: `${hours}h`, hours })),
    ]),
  );
  const roster = { spec: { epoch: 1 }, policy: { timeouts: { horizonMs: HOUR_MS } } };
  const home = { dir: scratch(), roster };
  const node = {
    running: true,
    home,
    ledgers: { epochs: [0, 1], at: (epoch) => ledgers[epoch] },
  };
  const keeping = async (keepBodies) => {
    rmSync(join(home.dir, 'upkeep.json'), { force: true });
    if (keepBodies) storeMaintenance(home.dir, { keepBodies });
    await sweep(node);
    return ledgers.map((ledger) => bodiesIn(ledger).join(' '));
  };
  expect(await keeping('forever')).toEqual(['open 1000h 100h 3h 1h', 'open 1000h 100h 3h 1h']);
  expect(await keeping(undefined)).toEqual(['open 100h 3h 1h', 'open 100h 3h 1h']);
  expect(await keeping('2d')).toEqual(['3h 1h', 'open 3h 1h']);

  writeFileSync(join(home.dir, 'upkeep.json'), '{"version":1,"keepBodies":"a month"}');
  await expect(sweep(node)).rejects.toThrow('keepBodies is wrong');
  expect(bodiesIn(ledgers[0])).toEqual(['3h', '1h']);
  expect(await keeping('1s')).toEqual(['1h', 'open 1h']);
});

test('a prune finds an old body behind young ones, and nothing waits in an abandoned ledger', async () => {
  const ledger = ledgerWith([...many(150, { id: 'young', hours: 1 }), ...MIXED]);
  const before = Date.now() - 2 * HOUR_MS;
  expect(await pruneBodies(ledger, before)).toBe(1);
  expect(await pruneBodies(ledger, before, { abandoned: true })).toBe(5);
});

test.each([
  ['a prune', (ledger) => pruneBodies(ledger, Date.now()).then(() => scrub(ledger))],
  [
    'a sweep',
    (ledger) => {
      const roster = { spec: { epoch: 0 }, policy: { timeouts: { horizonMs: HOUR_MS } } };
      const home = { dir: scratch(), roster };
      return sweep({ running: true, home, ledgers: { epochs: [0], at: () => ledger } });
    },
  ],
])(
  '%s leaves no text in the log or in free pages, even in a file that never overwrote them',
  async (_, clear) => {
    const ledger = ledgerWith(many(40, { id: 'done', hours: 1000 }));
    const { connection } = ledger;
    connection.exec('PRAGMA secure_delete = OFF');
    for (const words of [3000, 40])
      connection.run('UPDATE bodies SET bytes = ?', Buffer.from('quagga'.repeat(words)));
    connection.exec('PRAGMA secure_delete = ON');
    await clear(ledger);
    const holdsText = (suffix) => readFileSync(connection.path + suffix).includes('quagga');
    expect(['', '-wal'].filter(holdsText)).toEqual([]);
  },
);

test('a scrub that a reader holds up ends with an error, and prints no warning', async () => {
  const ledger = ledgerWith([{ id: 'done' }]);
  const reader = openLedger(ledger.path, { roster: 'r', peer: 'p' });
  reader.connection.exec('BEGIN');
  expect(bodiesIn(reader)).toEqual(['done']);
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  await expect(scrub(ledger)).rejects.toThrow('in the middle of reading it');
  expect(warn).not.toHaveBeenCalled();
  reader.close();
});
