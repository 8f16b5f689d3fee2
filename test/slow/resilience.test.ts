/** `venire lab resilience` as a user runs it, against a scripted server. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder, gullible } from '../../packages/lab/test/resilience/scripted.ts';
import { mockServer, refusal, reply } from '../../packages/models/test/mock-server.ts';
import { venire } from '../support/cluster.ts';

const scripted = () => mockServer((body) => reply(gullible(body)));

const study = (cwd, server, flags) =>
  venire(
    [
      'lab',
      'resilience',
      ...(server ? ['--model', 'scripted', '--base-url', server.baseUrl] : []),
      ...flags.split(' '),
    ],
    { cwd },
  );

test('the clean run needs no key, and gives one row', async () => {
  const server = await scripted();
  const { status, stdout } = await study(
    dataFolder(),
    server,
    '--system mad --task gsm8k --data gsm8k/test.jsonl --fault none --defence none --limit 2 --json',
  );
  expect(status).toBe(0);
  expect(JSON.parse(stdout).rows).toMatchObject([
    {
      system: 'mad',
      structure: 'hierarchical',
      task: 'gsm8k',
      fault: 'none',
      defence: 'none',
      score: 1,
      items: 2,
    },
  ]);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(Array(8).fill(undefined));
});

test('lists give every table in one run', async () => {
  const flags =
    '--system self-collab,mad --task gsm8k,commonmt --data . --fault none,inject --pm 0.5,1 --defence none,inspector';
  const { status, stdout } = await study(dataFolder(), await scripted(), flags);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /mad +gsm8k +inject affirmative semantic 1\/0.2 +inspector +hierarchical +accuracy +6 +100.0 \[61.0, 100.0\] +0.0 \S+ \S+ +100.0/,
  );
  expect(stdout).toMatch(/self-collab +gsm8k +inject coder semantic 0.5\/0.2 +none +0.50 \(3\/6\)/);
  for (const by of ['structure', 'task', 'faulty role', 'Pm/Pe', 'error type'])
    expect(stdout).toContain(`by ${by}\n`);
  expect(stdout).toContain('accuracy, chrF');
});

test('when the server dies, the finished items are kept and a resume pays only for the rest', async () => {
  const cwd = dataFolder();
  const dying = await mockServer((body, { count }) =>
    count > 9 ? void dying.close() : reply(gullible(body)),
  );
  const flags = '--system mad --task gsm8k --data gsm8k --no-cache --concurrency 1 --json';
  const first = await study(cwd, dying, `${flags} --log run.jsonl`);
  expect([first.status, first.stdout]).toEqual([3, '']);
  expect(first.stderr).toMatch(
    /model server failed.*2 of 6 items are kept in run.jsonl.*--resume run.jsonl/s,
  );

  const server = await scripted();
  const second = await study(cwd, server, `${flags} --resume run.jsonl`);
  expect(JSON.parse(second.stdout).rows).toMatchObject([{ score: 1, items: 6 }]);
  expect(server.requests).toHaveLength(4 * 4);
});

test.each([
  ['--data broken.jsonl', /broken.jsonl, line 2/],
  ['--data gsm8k --faulty judge', /--faulty does nothing without a --fault.*no system has judge/s],
  ['--data gsm8k --defence venire --colluders 3', /7 auditors tolerate 0 to 2/],
  ['--data gsm8k --defence venire --config wrong.yaml', /wrong.yaml, line 1.*auditor/s],
])('%s is refused before anything is asked or written', async (flags, message) => {
  const [cwd, server] = [dataFolder(), await scripted()];
  writeFileSync(join(cwd, 'broken.jsonl'), '{"question":"1 + 1?","answer":"#### 2"}\n{"question":\n');
  writeFileSync(join(cwd, 'wrong.yaml'), 'auditor: 4\n');
  const { status, stderr } = await study(cwd, server, `--system mad --task gsm8k ${flags}`);
  expect([status, server.requests, existsSync(join(cwd, '.venire'))]).toEqual([2, [], false]);
  expect(stderr).toMatch(message);
});

test('only a dry run does without a model', async () => {
  const [cwd, flags] = [dataFolder(), '--system single --task gsm8k --data gsm8k --json'];
  expect(JSON.parse((await study(cwd, undefined, `${flags} --dry-run`)).stdout).rows).toMatchObject([
    { items: 6, calls: [6, 6] },
  ]);
  expect(await study(cwd, undefined, flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--base-url'),
  });
});

test('real auditors, one of them a colluder, stop a faulty agent and pass its correction', async () => {
  const flags =
    '--system self-collab --task ciar --data ciar --fault inject --defence venire --on-reject correct --colluders 1';
  const { stdout, stderr } = await study(
    dataFolder(),
    await scripted(),
    `${flags} --config venire.yaml --processes --json`,
  );
  expect(stdout, stderr).not.toBe('');
  const [{ score, messages, cost }] = JSON.parse(stdout).rows;
  expect([score, messages.stopped]).toEqual([1, 1]);
  expect(cost.calls).toBeGreaterThan(messages.sent);
});

test("real auditors whose judges' server fails give no score", async () => {
  const cwd = dataFolder();
  const { baseUrl } = await mockServer(() => refusal(401, 'No key.'));
  const judges = { sentry: { use: 'llm', model: 'judge', baseUrl } };
  writeFileSync(join(cwd, 'venire.yaml'), JSON.stringify({ auditors: 4, judges }));
  const flags = '--task ciar --data ciar --defence venire --config venire.yaml --processes --json';
  const { status, stdout, stderr } = await study(cwd, await scripted(), flags);
  expect([status, JSON.parse(stdout).rows[0].score]).toEqual([3, null]);
  expect(stderr).toMatch(/could not judge a message.*401/);
});

test('one item has a cost, and checks that cannot be read are pointed out', async () => {
  const server = await mockServer(() => reply('The answer is 12.'));
  const { stdout, stderr } = await study(
    dataFolder(),
    server,
    '--task ciar --data ciar --defence none,venire',
  );
  expect(stdout).toMatch(/^none +none +1\.0 +\d+ +[\d.]+ +1\.00 +-$/m);
  expect(stderr).toContain("1 of the defences' checks could not be read");
});

test("lab structure classes a user's own topology", async () => {
  const cwd = dataFolder();
  writeFileSync(join(cwd, 'venire.yaml'), 'agents: { a: , b: , c: }\nedges: [a -> b, a -> c]\n');
  expect((await venire(['lab', 'structure'], { cwd })).stdout).toBe('hierarchical\n');
});
