import { setTimeout as sleep } from 'node:timers/promises';
import { proposalsIn, Run } from '@venire/workflow';
import { describe, expect, it, onTestFinished } from 'vitest';
import { objectingTo } from '../../../test/support/objecting.ts';
import { revocationsIn } from '../../workflow/src/trace.ts';
import { configOf, openBackend } from '../src/backends/index.ts';

const FORBID = { use: 'rules', forbid: ['ZEBRA'] };
const PASS = { verdict: 'pass', code: 'none', reason: '' };

async function open({ keys = {}, policy = {}, ...options } = {}) {
  const config = configOf({
    agents: { a: {}, b: {}, c: {}, bank: {}, inspector: {} },
    edges: ['a -> b', 'b -> c', 'b -> a', 'a -> bank'],
    judges: { sentry: FORBID },
    policy: { spotChecks: 0, ...policy },
    ...keys,
  });
  const backend = await openBackend({ kind: 'simulator', config, ...options });
  onTestFinished(() => backend.close());
  return backend;
}

const echo = { handler: ({ inputs }) => inputs.map(({ from, text }) => `${from} says ${text}`).join() };
const start = (backend, roles, options = {}) =>
  new Run(backend, { id: 'run', task: 'Name an animal.', roles: { b: echo, c: echo, ...roles }, ...options });
const story = ({ trace }) =>
  proposalsIn(trace).map(({ agent, step, verdict }) => [agent, step, verdict.state]);

function bank() {
  const paid = [];
  const tools = [
    { name: 'look', host: 'bank', run: () => 'a horse' },
    { name: 'pay', host: 'bank', sideEffects: true, run: ({ input }) => `paid ${paid.push(input) && input}` },
  ];
  return { paid, tools };
}

/** Judges that keep what they are shown, and dissent from a zebra. */
function watching() {
  const subjects = [];
  const judge = async (subject) => {
    subjects.push(subject);
    const bad = JSON.stringify(subject.output).includes('ZEBRA');
    return bad ? { verdict: 'dissent', code: 'striped', reason: 'No stripes.' } : PASS;
  };
  return { subjects, judges: { sentry: judge, pool: judge } };
}

describe.each(['memory', 'simulator'])('in the %s backend', (kind) => {
  it('passes messages on, each citing what its author has read', async () => {
    const run = start(await open({ kind }), { a: { handler: () => 'cat' } });
    const first = await run.turn('a', { to: ['b'] });
    await run.turn('b', { to: ['c'] });
    expect((await run.turn('c')).text).toBe('b says a says cat');
    expect(proposalsIn(run.trace)[1].parents).toEqual([first.proposal]);
    await expect(run.turn('a', { to: ['c'] })).rejects.toThrow('a -> c');
  });

  it('runs hooks round the handler and its tools', async () => {
    const { tools, paid } = bank();
    const handler = async ({ use, task }) => `${task} ${await use('look', '')}, ${await use('pay', 'x')}`;
    const hooks = {
      turn: (turn) => ({ ...turn, task: 'Saw' }),
      toolInput: ({ tool }) => (tool === 'pay' ? { veto: 'no paying' } : 'field'),
      toolResult: (result) => result.replace('horse', 'mule'),
      output: (text, { agent }) => (agent === 'a' ? `${text}!` : { veto: 'quiet' }),
    };
    const run = start(await open({ kind, tools }), { a: { handler, tools } }, { hooks });
    expect((await run.turn('a', { to: ['b'] })).text).toBe('Saw a mule, no paying!');
    expect(await run.turn('b', { to: ['c'] })).toMatchObject({ state: 'withheld', reason: 'quiet' });
    expect(run.trace[0]).toMatchObject({ kind: 'tool', input: 'field', output: 'a horse', result: 'a mule' });
    expect([paid, run.unread('c')]).toEqual([[], []]);
  });
});

describe('after a rejection', () => {
  it('blocks, with two colluders too', async () => {
    const run = start(await open({ colluders: 2 }), { a: { handler: () => 'ZEBRA' } });
    expect(await run.turn('a', { to: ['b'] })).toMatchObject({ state: 'rejected' });
    expect(run.unread('b')).toEqual([]);
  });

  it('retries the same step with feedback that the judges do not see', async () => {
    const { judges, subjects } = watching();
    const told = [];
    const handler = ({ rejections }) => (told.push(rejections.at(-1)?.feedback) < 3 ? 'ZEBRA' : 'cat');
    const run = start(await open({ judges, policy: { onReject: 'retry' } }), { a: { handler } });
    await run.turn('a', { to: ['b'] });
    expect(story(run)).toEqual(['rejected', 'rejected', 'committed'].map((state) => ['a', 'a/1', state]));
    expect(told[2]).toEqual({ codes: ['striped'], reasons: ['No stripes.'] });
    expect(subjects.at(-1).evidence).toEqual([]);
    expect((await run.turn('b')).text).toBe('a says cat');
  });

  it('stops retrying at the bound', async () => {
    const run = start(await open({ policy: { onReject: 'retry', retries: 1 } }), {
      a: { handler: () => 'ZEBRA' },
    });
    expect((await run.turn('a')).state).toBe('rejected');
    expect(story(run)).toHaveLength(2);
  });

  it('has the inspector propose a rewrite to the pool, on receipts of its own', async () => {
    const [{ tools }, { judges, subjects }] = [bank(), watching()];
    const backend = await open({ tools, judges, policy: { onReject: 'correct', inspector: 'inspector' } });
    const run = start(backend, {
      a: { tools, handler: ({ use }) => use('look', '').then(() => 'ZEBRA') },
      inspector: { handler: ({ used }) => used[0].result },
    });
    expect(await run.turn('a', { to: ['b'] })).toMatchObject({
      agent: 'a',
      by: 'inspector',
      text: 'a horse',
    });
    expect(proposalsIn(run.trace)[1]).toMatchObject({ correcting: 'a', verdict: { path: 'pool' } });
    expect(subjects.at(-1).evidence).toMatchObject([{ tool: 'look', attested: true }]);
    expect((await run.turn('b')).text).toBe('a says a horse');
  });

  it('neither delivers nor retries what failed judges leave inconclusive', async () => {
    const down = () => Promise.reject(new Error('down'));
    const backend = await open({ judges: { sentry: down, pool: down }, policy: { onReject: 'retry' } });
    const run = start(backend, { a: { handler: () => 'cat' } });
    await run.turn('a', { to: ['b'] });
    expect([story(run), run.unread('b')]).toEqual([[['a', 'a/1', 'inconclusive']], []]);
  });
});

describe('a tool with side effects', () => {
  it.each(['block', 'correct'])('does not run when its call is rejected, under %s', async (onReject) => {
    const { tools, paid } = bank();
    const backend = await open({ tools, policy: { onReject, inspector: 'inspector' } });
    const run = start(backend, { a: { tools, handler: ({ use }) => use('pay', 'ZEBRA') } });
    expect((await run.turn('a', { to: ['b'] })).state).toBe('rejected');
    expect(paid).toEqual([]);
  });

  it('runs once, after the pool, though the step is tried again', async () => {
    const { tools, paid } = bank();
    const handler = async ({ use, attempt }) => `${await use('pay', 'cat')}${attempt === 1 ? ' ZEBRA' : ''}`;
    const run = start(await open({ tools, policy: { onReject: 'retry' } }), { a: { tools, handler } });
    expect((await run.turn('a')).text).toBe('paid cat');
    expect(proposalsIn(run.trace)[0]).toMatchObject({ to: ['bank'], verdict: { path: 'pool' } });
    expect(paid).toEqual(['cat']);
  });

  it('does not run for a caller that skips the proposal', async () => {
    const { tools, paid } = bank();
    const backend = await open({ tools });
    const call = backend.transport('a').call('bank', { run: 'run', tool: 'pay', input: 'cat' });
    await backend.usage();
    await Promise.all([expect(call).rejects.toThrow(), backend.close()]);
    expect(paid).toEqual([]);
  });
});

describe('the simulator', () => {
  it('reports what rests on a revoked output', async () => {
    const backend = await open({
      keys: { judges: { sentry: { use: 'rules' }, pool: objectingTo('ZEBRA') } },
    });
    const run = start(backend, { a: { handler: () => 'ZEBRA' } });
    const { proposal } = await run.turn('a', { to: ['b'] });
    await run.turn('b', { to: ['c'] });
    await run.turn('c');
    backend.transport('b').challenge(proposal);
    await backend.usage();
    const [{ revoked, descendants }, ...others] = revocationsIn(run.trace);
    expect([revoked.agent, descendants.map(({ agent }) => agent), others]).toEqual(['a', ['b', 'c'], []]);
  });

  it('repeats itself for a seed however long the judges take, and counts their work', async () => {
    async function play(seed, delayMs) {
      const judge = () => sleep(delayMs(), { ...PASS, tokens: { input: 10, output: 1 } });
      const backend = await open({ seed, judges: { sentry: judge, pool: judge } });
      const run = start(backend, { a: { handler: () => 'cat' } });
      await Promise.all([run.turn('a', { to: ['b'] }), run.turn('c', { tier: 'pool' }), run.turn('b')]);
      return { trace: run.trace, usage: await backend.usage() };
    }
    const first = await play(1, () => 0);
    expect(await play(1, () => 20 * Math.random())).toEqual(first);
    expect((await play(2, () => 0)).trace).not.toEqual(first.trace);
    expect(first.usage).toEqual({
      sentry: { calls: 6, input: 60, output: 6 },
      pool: { calls: 7, input: 70, output: 7 },
    });
  });

  it('takes no more colluders than the pool tolerates', async () => {
    await expect(open({ colluders: 3 })).rejects.toThrow('0 to 2 colluders');
  });
});
