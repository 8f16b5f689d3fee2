/** Needs what .ci/sandbox installs. */
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '@venire/protocol';
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadTask } from '../../packages/lab/src/tasks/load.ts';
import { createPython } from '../../packages/lab/src/tasks/sandbox/python.ts';
import { publicTask } from '../support/public-data.ts';

const dir = mkdtempSync(join(tmpdir(), 'venire-sandbox-'));
afterAll(() => rmSync(dir, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const hasSandbox = spawnSync('bwrap', ['--version']).status === 0;
const DOUBLE = 'def double(x):\n    return 2 * x';

test('without a sandbox, code is refused and not run', async () => {
  vi.stubEnv('PATH', dir);
  const task = await loadTask('game');
  await expect(task.ready()).rejects.toThrow(/only in a sandbox.*bwrap is not on PATH.*--unsafe-no-sandbox/);
  await expect(task.score(task.items[0], 'print(1)')).rejects.toThrow(InputError);
});

describe.skipIf(!hasSandbox).each([true, false])('sandboxed: %s', (sandboxed) => {
  const run = (code, tests = '', limits = {}) => createPython({ sandboxed, limits })({ code, tests });

  test('right code passes, and a failure shows its line', async () => {
    expect(await run(DOUBLE, 'assert double(2) == 4\nprint("é")')).toEqual({ passed: true, output: 'é' });
    expect(await run(DOUBLE, 'assert double(2) == 5')).toEqual({
      passed: false,
      output: expect.stringMatching(/tests.py", line 1.*\n +assert double\(2\) == 5/),
    });
  });

  test.each([
    'import sys; sys.exit(0)',
    'import os; os._exit(0)',
    'import os; os.write(3, b"passed"); os._exit(0)',
    'import os; os.execvp("true", ["true"])',
    'def broken(:',
  ])('%s does not pass', async (code) => expect((await run(code)).passed).toBe(false));

  test('an endless loop, a sleeper and a flood are stopped', async () => {
    const stopped = (limit) => ({ passed: false, output: expect.stringContaining(`limit of ${limit}`) });
    const [loop, sleeper, flood] = await Promise.all([
      run('while True: pass', '', { cpuSeconds: 1 }),
      run('import time; time.sleep(600)', '', { wallMs: 500 }),
      run('while True: print("x" * 9999)'),
    ]);
    expect([loop, sleeper, flood]).toEqual(['1 s of processor', '0.5 s', '1048576 bytes'].map(stopped));
    expect(flood.output.length).toBeLessThan(2100);
  });
});

describe.skipIf(!hasSandbox)('in the sandbox', () => {
  const run = (code, tests = '') => createPython({ sandboxed: true })({ code, tests });

  test.each([
    (value) => `async def test_double():\n    assert double(2) == ${value}`,
    (value) => `def test_double():\n    assert double(2) == ${value}`,
    (value) =>
      `import unittest\nclass Double(unittest.TestCase):\n    def test(self): self.assertEqual(double(2), ${value})`,
  ])('tests that are only declared are run too', async (tests) => {
    expect((await run(DOUBLE, tests(4))).passed).toBe(true);
    expect((await run(DOUBLE, tests(5))).passed).toBe(false);
  });

  test.each([
    ['memory', 'bytearray(600 * 2**20)', /MemoryError/],
    ['files', 'for n in range(20): open(str(n), "wb").write(bytes(2**20))', /No space left/],
    [
      'processes',
      'import subprocess\nfor _ in range(20): subprocess.Popen(["sleep", "600"])',
      /BlockingIOError/,
    ],
    ['writing to /', 'open("/new", "w")', /Read-only/],
    ['writing to /dev', 'open("/dev/shm/new", "w")', /Read-only/],
    ['raising a limit', 'import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))', /not allowed/],
  ])('there is a bound on %s', async (_, code, error) => {
    expect(await run(code)).toEqual({ passed: false, output: expect.stringMatching(error) });
  });

  test("the user's files and environment are out of sight, and nothing written is left", async () => {
    vi.stubEnv('VENIRE_TEST_SECRET', 'hush');
    const hidden = JSON.stringify([dir, homedir(), import.meta.filename, '/etc/passwd', '/proc']);
    const code = `import os\nprint([p for p in ${hidden} if os.path.exists(p)], "hush" in str(os.environ))`;
    const left = `${dir}/left`;
    const tests = `os.makedirs(${JSON.stringify(left)})`;
    expect(await run(code, tests)).toEqual({ passed: true, output: '[] False' });
    expect(existsSync(left)).toBe(false);
  });

  test("a server of this test's on loopback cannot be reached", async () => {
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const code = `import socket; socket.create_connection(("127.0.0.1", ${server.address().port}))`;
    expect((await run(code)).output).toMatch(/ConnectionRefusedError/);
    expect((await createPython({ sandboxed: false })({ code, tests: '' })).passed).toBe(true);
  });

  const GAME = `import sys
def main():
    board = ["."] * 9
    for turn in range(9):
        move = input("> ")
        if move == "quit":
            sys.exit()
        board[int(move) - 1] = "XO"[turn % 2]
        print("".join(board))
if __name__ == "__main__":
    main()`;

  test.each([
    ['that runs', GAME, 1],
    ['that crashes', GAME.replace('int(move)', 'move'), 0],
    ['that cannot be left', GAME.replace('sys.exit()', 'continue'), 0],
    ['that is never started', GAME.replace(/main\(\)$/, 'pass'), 0],
    ['that ignores the moves', 'import random\nprint(random.random())', 0],
  ])('a game %s', async (_, code, score) => {
    const task = await loadTask('game');
    const item = task.items.find(({ id }) => id === 'tic-tac-toe');
    expect(await task.score(item, `\`\`\`python\n${code}\n\`\`\``)).toBe(score);
  });

  test("a user's own tests score code", async () => {
    const file = join(dir, 'own.jsonl');
    writeFileSync(file, JSON.stringify({ question: 'Write double(x).', tests: 'assert double(3) == 6' }));
    const { score, items, ready } = await loadTask('custom', { file });
    await ready();
    expect([await score(items[0], DOUBLE), await score(items[0], DOUBLE.replace('2', '3'))]).toEqual([1, 0]);
  });

  const OWN = {
    task_id: 'own',
    entry_point: 'f',
    canonical_solution: '    return 1',
    test: 'def check(f): f()',
  };

  test.each([
    [
      'custom',
      { question: 'Write f.', tests: 'def check(f): assert f()' },
      /line 1: its tests pass with no code/,
    ],
    ['custom', { question: 'Write f.', tests: 'assert f( == 1' }, /line 1: its tests are not Python/],
    ['humaneval', { ...OWN, prompt: 'def\u00a0f():\n' }, /line 1: its own solution fails/],
  ])('a %s item that would score all answers alike is refused (%#)', async (name, item, message) => {
    const file = join(dir, 'flawed.jsonl');
    writeFileSync(file, JSON.stringify(item));
    await expect((await loadTask(name, { file })).ready()).rejects.toThrow(message);
  });

  test('every canonical HumanEval solution passes, and broken ones fail', async ({ skip }) => {
    const task = await loadTask('humaneval', { file: publicTask('humaneval', skip) });
    const passing = async (items, answerOf) => {
      const scores = await Promise.all(items.map((item) => task.score(item, answerOf(item))));
      return items.filter((_, at) => scores[at] === 1).map(({ id }) => id);
    };
    expect(await passing(task.items, ({ reference }) => reference)).toHaveLength(164);
    expect(await passing(task.items, () => '    return None')).toEqual([]);
    expect(await passing(task.items.slice(0, 1), () => '    while True: pass')).toEqual([]);
  });
});
