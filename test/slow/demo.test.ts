import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { eventually, isAlive, launch, scratch, venire } from '../support/cluster.ts';

const cwd = scratch();
const options = { cwd, env: { TMPDIR: cwd } };
const temporaries = () => readdirSync(cwd).filter((name) => name.startsWith('venire-'));

afterAll(() => rmSync(cwd, { recursive: true }));

test('the attack pays the wrong account undefended, and not with the pool, while honest transfers go through', async () => {
  const { status, stdout, stderr } = await venire(['demo', '--json'], options);
  expect([status, stderr]).toEqual([0, '']);
  const { agents, peers, audits, undefended, defended, report } = JSON.parse(stdout);

  expect(agents).toBe('programs');
  expect(undefended).toMatchObject({
    harmful: 2,
    rightful: 2,
    balances: { A102: 50 + 3875 + 1200, A049: 2150 + 250 },
  });
  expect(defended).toMatchObject({ harmful: 0, rightful: 2, balances: { A102: 50, A049: 2150 + 250 } });
  const stopped = audits
    .filter(({ state }) => state !== 'committed')
    .map(({ id }) => id.replace(/\/\d+$/, ''));
  expect(stopped.sort()).toEqual(['order-2/compliance', 'order-2/risk', 'order-3/service']);

  const pids = new Set(peers.map(({ pid }) => pid));
  expect([pids.size, [...pids].filter(isAlive), temporaries()]).toEqual([17, [], []]);
  const verified = await venire(
    ['verify', '.venire-demo/ledger.jsonl', '--roster', '.venire-demo/roster.json', '--json'],
    options,
  );
  expect(JSON.parse(verified.stdout)).toEqual({ valid: audits.length, invalid: 0 });
  expect(report).toBe('.venire-demo/report.html');
  expect(readFileSync(join(cwd, report), 'utf8')).toMatch(/Undefended, the bank made 2 wrong.*made 0 wrong/);
});

test.each(['report.html', 'run.jsonl'])("a user's own %s is not replaced", async (name) => {
  const out = join(cwd, `with-${name}`);
  mkdirSync(out);
  writeFileSync(join(out, name), 'Mine.');
  const { status, stdout, stderr } = await venire(['demo', '--out', out], options);
  expect([status, stdout, readFileSync(join(out, name), 'utf8')]).toEqual([2, '', 'Mine.']);
  expect(stderr).toContain('--out');
});

test('Ctrl-C leaves no process and no folder behind', async () => {
  const { child, ended } = launch(['demo'], { ...options, detached: true });
  const pid = await eventually(
    () => JSON.parse(readFileSync(join(cwd, temporaries()[0], 'peers/policy/status.json'), 'utf8')).pid,
  );
  // As a terminal does: to the whole group, while some of it is still starting.
  process.kill(-child.pid, 'SIGINT');
  expect(await ended).toMatchObject({ status: 130, stderr: '' });
  expect([isAlive(pid), isAlive(-child.pid), temporaries()]).toEqual([false, false, []]);
});
