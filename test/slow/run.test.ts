/** `venire run`, with a real process for each peer and a scripted model on loopback. */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Run } from '@venire/workflow';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { configOf, openBackend } from '../../packages/lab/src/backends/index.ts';
import { mockServer, reply } from '../../packages/models/test/mock-server.ts';
import { declare } from '../../packages/workflow/test/files.ts';
import { BIN, eventually, isAlive, jsonLines, launch, venire } from '../support/cluster.ts';

const EXAMPLE = new URL('../../examples/workflow/', import.meta.url);
const FORBID = { use: 'rules', forbid: ['ZEBRA'] };
/** One auditor is enough where the audit is not what is tested, and starts fastest. */
const SMALL = { auditors: 1, faults: 0, judges: { sentry: FORBID } };

const CODE = `
import { appendFileSync } from 'node:fs';
const log = (name, line) => appendFileSync(new URL(name, import.meta.url), line + '\\n');
log('pids', process.pid);
console.log('loading');
export const look = { sideEffects: false, run: () => 'a horse' };
export const pay = { sideEffects: true, run: ({ to }) => log('paid', to) };
export const relay = ({ agent, inputs }) => agent + '(' + inputs.map(({ text }) => text).join(' ') + ')';
export const careless = async ({ use }) => (await use('look', '{}')) + ' ZEBRA';
export const careful = ({ used }) => used[0].result;
export const thief = ({ use }) => use('pay', '{"to":"ZEBRA"}');
export const crash = () => process.kill(process.pid, 'SIGKILL') && new Promise(() => {});
export const stuck = () => log('stuck', '') ?? new Promise(() => {});`;

const calling = (name, args) =>
  reply(null, {
    message: { tool_calls: [{ id: 'call', function: { name, arguments: JSON.stringify(args) } }] },
  });

/** Starts a run whose temporary files go beside its workflow. */
function start(file, ...args) {
  const dir = dirname(file);
  const temporary = join(dir, 'tmp');
  mkdirSync(temporary, { recursive: true });
  const input = args.includes('--input') ? [] : ['--input', 'Pass it on.'];
  const running = launch(['run', file, ...input, ...args], { cwd: dir, env: { TMPDIR: temporary } });
  onTestFinished(() => void running.child.kill());
  const ended = running.ended.then((end) => {
    const pids = existsSync(join(dir, 'pids')) ? jsonLines(readFileSync(join(dir, 'pids'), 'utf8')) : [];
    const report = args.includes('--json') && end.stdout ? JSON.parse(end.stdout) : undefined;
    expect([...pids, ...(report?.peers.map(({ pid }) => pid) ?? [])].filter(isAlive)).toEqual([]);
    expect(readdirSync(temporary)).toEqual([]);
    return { ...end, report };
  });
  return { ...running, dir, ended };
}

const alone = (part, keys = {}) =>
  declare({ ...SMALL, input: 'a', output: 'a', agents: { a: part }, ...keys }, CODE);

it('runs the example, retries a wrong refund, and keeps certificates that verify', async () => {
  const { baseUrl } = await mockServer(({ messages }) => {
    const [prompt, last] = [messages[0].content, messages.at(-1)];
    if (prompt.startsWith('Look up')) {
      if (last.role !== 'tool') return calling('get_order', { order: 'O-1042' });
      return reply('Order O-1042 is a teapot with a total of 38.5. It is refundable.');
    }
    if (prompt.startsWith('If the customer')) {
      if (last.role === 'tool') return reply('I refunded 38.5 for order O-1042.');
      return calling('refund', { order: 'O-1042', amount: last.content.includes('rejected') ? 38.5 : 385 });
    }
    const again = messages.some(({ role }) => role === 'assistant');
    if (prompt.startsWith('Say what')) return reply(again ? 'APPROVED' : 'It lacks an apology.');
    return reply(`${again ? 'We are sorry. ' : ''}We have refunded 38.5 for order O-1042.`);
  });
  const example = parse(readFileSync(new URL('workflow.yaml', EXAMPLE), 'utf8'));
  const file = declare({ ...example, auditors: 4, model: { ...example.model, baseUrl } });
  cpSync(new URL('tools.mjs', EXAMPLE), join(dirname(file), 'tools.mjs'));

  const input = 'Order O-1042 came broken. Please refund it.';
  const { dir, ended } = start(file, '--input', input, '--cluster', 'kept', '--json');
  const { status, stderr, report } = await ended;
  expect(status, stderr).toBe(0);
  expect(report.result.text).toBe('We are sorry. We have refunded 38.5 for order O-1042.');
  expect(report.turns.map(({ agent }) => agent).join(' ')).toBe(
    'clerk cashier writer reviewer writer reviewer',
  );
  expect(new Set(report.peers.map(({ pid }) => pid)).size).toBe(4 + 4 + 1);
  const refunds = report.trace.filter(({ to, tool }) => to?.[0] === 'tools' || tool === 'refund');
  expect(refunds).toMatchObject([
    { verdict: { state: 'rejected', path: 'pool' } },
    { verdict: { state: 'committed', path: 'pool' } },
    { kind: 'tool', output: '{"order":"O-1042","refunded":38.5}' },
  ]);

  const exported = await venire(['ledger', 'export', '--peer', 'auditor-1', '--cluster', 'kept'], {
    cwd: dir,
  });
  writeFileSync(join(dir, 'export.jsonl'), exported.stdout);
  const verified = await venire(['verify', 'export.jsonl', '--roster', 'kept/roster.json', '--json'], {
    cwd: dir,
  });
  expect(JSON.parse(verified.stdout)).toMatchObject({ valid: 8, invalid: 0 });

  const other = await start(alone({ program: 'relay' }), '--cluster', join(dir, 'kept')).ended;
  expect([other.status, other.stderr]).toEqual([2, expect.stringContaining('not made for this workflow')]);
});

it('goes on using a cluster whose roster has changed', async () => {
  const file = alone({ program: 'relay' });
  const kept = ['--cluster', join(dirname(file), 'kept')];
  expect((await start(file, ...kept).ended).status).toBe(0);
  for (const role of ['auditor', 'agent']) {
    const added = await venire(['roster', 'add', `new-${role}`, '--role', role, ...kept]);
    expect(added.status, added.stderr).toBe(0);
  }
  const { status, stdout, stderr } = await start(file, ...kept).ended;
  expect([status, stdout], stderr).toEqual([0, 'a()\n']);
});

it('corrects one branch, blocks a side effect on the other, and prints the result with status 1', async () => {
  const agents = {
    a: { program: 'relay' },
    b: { program: 'careless', tools: 'look' },
    c: { program: 'thief', tools: 'pay' },
    d: { program: 'relay', join: 'any' },
    fixer: { program: 'careful' },
  };
  const edges = ['a -> b', 'a -> c', 'b -> d', 'c -> d'];
  const policy = { onReject: 'correct', inspector: 'fixer' };
  const { dir, ended } = start(declare({ ...SMALL, input: 'a', output: 'd', agents, edges, policy }, CODE));
  const { status, stdout, stderr } = await ended;
  expect([status, stdout], stderr).toEqual([1, 'd(a horse)\n']);
  expect(stderr).toMatch(/committed +pool +\w+ +fixer for b -> d/);
  expect(existsSync(join(dir, 'paid'))).toBe(false);
});

it('prints no result that rests on a revoked output, and names its descendants', async () => {
  // The spot check dissents only once c is at work, and c answers only once the run has heard of the revocation.
  const asked = Promise.withResolvers();
  const { baseUrl } = await mockServer(async ({ model, messages }) => {
    if (model === 'c') {
      asked.resolve();
      await eventually(() => expect(running.output.stderr).toMatch(/^revoked/m));
      return reply('Done.');
    }
    const first = messages.at(-1).content.includes('TASK of agent "a"');
    if (first) await asked.promise;
    return reply(
      JSON.stringify({ verdict: first ? 'dissent' : 'pass', code: first ? 'other' : 'none', reason: '' }),
    );
  });
  const keys = {
    ...SMALL,
    judges: { sentry: FORBID, pool: { use: 'llm', model: 'judge', baseUrl, timeoutMs: 200_000 } },
    policy: { spotChecks: 1 },
    agents: {
      a: { program: 'relay' },
      b: { program: 'relay' },
      c: { prompt: 'End.', model: { model: 'c', baseUrl } },
    },
  };
  const running = start(declare({ ...keys, input: 'a', output: 'b', edges: ['a -> b', 'b -> c'] }, CODE));
  const { status, stdout, stderr } = await running.ended;
  expect([status, stdout], stderr).toEqual([1, '']);
  expect(stderr).toMatch(/revoked a\/1 \(\w+\)\. These rest on it: b\/1/);
});

// Together, since a producer waits 15 s for its quorum.
it('exits 3 when the quorum is lost, the model server is dead or an agent dies', async () => {
  const asking = ({ baseUrl }) =>
    alone({ prompt: 'Work.', model: { model: 'm', baseUrl, timeoutMs: 200_000 } });
  const saboteur = await mockServer(async () => {
    await venire(['down', '--cluster', 'kept'], { cwd: deserted.dir });
    return reply('Too late.');
  });
  const deserted = start(asking(saboteur), '--cluster', 'kept');
  const dead = await mockServer(() => reply(''));
  dead.close();

  const unanswered = await start(asking(dead), '--json').ended;
  expect(unanswered).toMatchObject({
    status: 3,
    report: { state: 'failed', result: null, error: expect.stringMatching(/^a could not take its turn/) },
  });
  const crashed = await start(alone({ program: 'crash' })).ended;
  expect(crashed).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('venire: a ended with SIGKILL.'),
  });
  expect(await deserted.ended).toMatchObject({
    status: 3,
    stdout: '',
    stderr: expect.stringContaining('No quorum'),
  });
});

it('exits 3 and leaves nothing behind when the module throws in the command itself', async () => {
  const code = `${CODE}
import { existsSync } from 'node:fs';
if (!process.send) setInterval(() => existsSync('stuck') && Promise.reject(new Error('no database')), 20);`;
  const file = declare({ ...SMALL, input: 'a', output: 'a', agents: { a: { program: 'stuck' } } }, code);
  const { status, stderr } = await start(file).ended;
  expect([status, stderr]).toEqual([3, expect.stringMatching(/^venire: .*no database/m)]);
});

it('leaves nothing behind after Ctrl-C', async () => {
  const { child, dir, ended } = start(alone({ program: 'stuck' }));
  await eventually(() => expect(existsSync(join(dir, 'stuck'))).toBe(true));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 130, stdout: '' });
});

it('opens a venue on real auditors, one of which colludes', async () => {
  const config = configOf({
    auditors: 4,
    agents: { a: {}, b: {} },
    edges: ['a -> b'],
    judges: { sentry: FORBID },
  });
  const machine = { launch: (_, home) => [BIN, 'node', '--home', home], onShutdown: onTestFinished };
  const tools = [{ name: 'pay', host: 'b', sideEffects: true, run: () => 'paid' }];
  const venue = await openBackend({ kind: 'processes', config, tools, colluders: 1, machine });
  const run = new Run(venue, {
    task: 'Pay.',
    roles: { a: { tools, handler: ({ use }) => use('pay', '{}') } },
  });
  expect((await run.turn('a')).text).toBe('paid');
  expect((await run.turn('a', { handler: () => 'ZEBRA' })).state).toBe('rejected');
  const dissents = run.trace.at(-1).verdict.ballots.filter(({ verdict }) => verdict === 'dissent');
  expect(dissents.map(({ auditor }) => auditor)).not.toContain('auditor-1');
  await eventually(async () => expect((await venue.usage()).pool.calls).toBeGreaterThanOrEqual(4));
});
