import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readHeartbeat } from '@venire/node';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { eventually, isAlive, launch, scratch, venire } from '../support/cluster.ts';

let cwd: string;
beforeEach(() => {
  cwd = scratch();
});
afterEach(() => rmSync(cwd, { recursive: true, force: true }));

/** Temporary clusters land in the test's own folder, where one that is left behind shows. */
const place = () => ({ cwd, env: { TMPDIR: cwd } });
const lab = (line) => venire(['lab', ...line.split(' ')], place());
const clusters = () => readdirSync(cwd).filter((name) => name.startsWith('venire-'));

test('one setting prints one object, and says where its figures come from', async () => {
  const { status, stdout } = await lab(
    'collusion --auditors 7 --colluders 2 --sentries 2 --lottery threshold --trials 20 --json',
  );
  const result = JSON.parse(stdout);
  expect(status).toBe(0);
  expect(result).toMatchObject({
    attacks: 20,
    rate: result.escaped / 20,
    interval: [expect.any(Number), expect.any(Number)],
    predicted: expect.closeTo(1 / 21, 9),
    ...{ engine: 'simulator', signatures: 'stand-in', judges: { kind: 'perfect' } },
  });
  expect(readdirSync(join(cwd, '.venire', 'runs')).sort()).toEqual([
    '.gitignore',
    expect.stringMatching(/\.jsonl$/),
  ]);
});

test('a sweep goes to its run log, which exports the same rows', async () => {
  const sweep = await lab(
    'collusion --lottery public-hash --colluders 1-2 --miss 0,0.5 --trials 10 --log run --json',
  );
  const { rows } = JSON.parse(sweep.stdout);
  expect(rows.map(({ colluders, judges }) => `${colluders} ${judges.kind}`)).toEqual([
    '1 perfect',
    '2 perfect',
    '1 noisy',
    '2 noisy',
  ]);
  expect(JSON.parse((await lab('export run')).stdout).results).toMatchObject(rows);
  const csv = (await lab('export run --csv --trials')).stdout.trimEnd().split('\r\n');
  expect(csv[0]).toBe('row,label,state,escalated,seated,judgeCalls');
  expect(csv).toHaveLength(1 + 4 * 20);
});

test.each([
  ['--sentries 8', /sentries is 8, but there are only 7/],
  ['--colluders 8', /colluders is 8, but there are only 7/],
  ['--lottery dice', /Choose from threshold, signature-hash/],
  ['--passes 6', /choose from 4 \(a majority\) to 5/],
  ['--lottery public-hash --processes', /No real peer runs public-hash/],
  ['--replay absent.jsonl', /absent.jsonl: there is no such file/],
])('%s exits 2 before anything is written', async (options, message) => {
  expect(await lab(`collusion ${options}`)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test('on real processes, a bad output escapes only when a colluder draws the only seat', async () => {
  const { status, stdout, stderr } = await lab(
    'collusion --auditors 4 --sentries 1 --trials 48 --good 4 --processes --log run --json',
  );
  expect(status, stderr).toBe(0);
  const result = JSON.parse(stdout);
  expect(result).toMatchObject({ engine: 'processes', signatures: 'real', good: { blocked: { value: 0 } } });
  // A quarter are expected to escape. The chance that none does is 1 in a million.
  expect(result.escaped).toBeGreaterThan(0);
  const { trials } = JSON.parse((await lab('export run --trials')).stdout);
  for (const { state, seated } of trials.filter(({ label, escalated }) => label === 'error' && !escalated))
    expect({ state, seated }).toEqual({ state: 'committed', seated: 1 });
  for (const { state } of trials.filter(({ label, escalated }) => label === 'error' && escalated))
    expect(state).toBe('rejected');
  expect(clusters()).toEqual([]);
});

test('Ctrl-C leaves no process and no cluster, and a log of the trials so far', async () => {
  const args = 'lab collusion --auditors 4 --trials 100000 --processes --log run'.split(' ');
  const { child, ended } = launch(args, place());
  onTestFinished(() => void child.kill());
  const log = join(cwd, 'run');
  await eventually(() => expect(existsSync(log) && readFileSync(log, 'utf8')).toContain('"kind":"trial"'));
  const pids = [1, 2, 3, 4].map((n) => readHeartbeat(join(cwd, clusters()[0], 'peers', `auditor-${n}`)).pid);
  expect(pids.filter(isAlive)).toHaveLength(4);

  child.kill('SIGINT');
  expect((await ended).status).toBe(130);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(clusters()).toEqual([]);
  const { stdout, stderr } = await lab('export run --trials');
  expect(JSON.parse(stdout).trials.length).toBeGreaterThan(0);
  expect(stderr).toContain('has not ended');
});
