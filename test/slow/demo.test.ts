/** The demo's other ways to run and to end. install.test.ts checks its results. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventually, isAlive, launch, scratch, venire } from '../support/cluster.ts';

const cwd = scratch();
const options = { cwd, env: { TMPDIR: cwd } };
const temporaries = () => readdirSync(cwd).filter((name) => name.startsWith('venire-'));

afterAll(() => rmSync(cwd, { recursive: true }));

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

/** The whole demo runs first, and 17 processes start slowly on a busy machine. */
const HANG_MS = 900_000;

test(
  '--watch serves the dashboard while more attacks arrive, bears the loss of an auditor, and cleans up',
  async () => {
    const home = scratch();
    onTestFinished(() => rmSync(home, { recursive: true }));
    // As in a read-only working folder, the demo cannot make its own. This holds for root too.
    writeFileSync(join(home, '.venire-demo'), '');
    const { child, output, ended } = launch(['demo', '--watch'], {
      cwd: home,
      env: { TMPDIR: home },
      detached: true,
    });
    onTestFinished(() => void child.kill());
    const printed = (pattern) =>
      Promise.race([
        vi.waitUntil(() => pattern.exec(output.stdout)?.[1], { timeout: HANG_MS, interval: 200 }),
        ended.then(({ stderr }) => expect.unreachable(stderr)),
      ]);

    const dashboard = await printed(/Ctrl-C:\n +(\S+)/);
    const report = await printed(/browser:\n +(\S+)/);
    expect(output.stderr).toContain(`go to ${dirname(report)}`);
    expect(readFileSync(report, 'utf8')).toContain('Every ballot');
    const cluster = readdirSync(home).find((name) => /^venire-(?!demo-)/.test(name));
    const { pid } = JSON.parse(readFileSync(join(home, cluster, 'peers/auditor-7/status.json'), 'utf8'));
    process.kill(pid, 'SIGKILL');

    const proposal = await printed(/rejected.*\n +\S+#\/audit\/(\w+)/);
    await eventually(async () => {
      const response = await fetch(dashboard.replace('?', `api/audits/${proposal}?`));
      expect(await response.text()).toContain('"state":"rejected"');
    });
    process.kill(-child.pid, 'SIGINT');
    expect((await ended).status).toBe(0);
    expect([isAlive(-child.pid), existsSync(join(home, cluster))]).toEqual([false, false]);
  },
  HANG_MS,
);
