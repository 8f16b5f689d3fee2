/** Declared workflows in one process: whose turn it is, and what stands at the end. */

import { UnavailableError } from '@venire/protocol';
import { loadWorkflow, proposalsIn, runWorkflow } from '@venire/workflow';
import { expect, it, onTestFinished } from 'vitest';
import { openBackend } from '../../packages/lab/src/backends/index.ts';
import { declare } from '../../packages/workflow/test/files.ts';
import { objectingTo } from '../support/objecting.ts';

const CODE = `
export const relay = ({ agent, inputs }) => agent + '(' + inputs.map(({ text }) => text).join(' ') + ')';
export const zebra = () => 'ZEBRA';
export const picky = ({ history }) => (history.length === 0 ? 'Not yet OK' : 'Fine.\\nOK');
export const broken = () => { throw new Error('out of ink'); };
export const stuck = () => new Promise(() => {});`;

const DIAMOND = ['a -> b', 'a -> c', 'b -> d', 'c -> d'];
const LOOP = ['a -> b', 'b -> c', 'c -> b', 'b -> d'];

async function play(edges, parts = {}, { keys = {}, kind = 'simulator', hooks = (_) => ({}) } = {}) {
  const agents = Object.fromEntries([...'abcd'].map((name) => [name, { program: 'relay', ...parts[name] }]));
  const judges = { sentry: { use: 'rules', forbid: ['ZEBRA'] } };
  const declared = { input: 'a', output: 'd', agents, edges, judges, policy: { spotChecks: 0 }, ...keys };
  const workflow = await loadWorkflow(declare(declared, CODE));
  const backend = await openBackend({ kind, config: workflow.config, tools: workflow.tools });
  onTestFinished(() => backend.close());
  return runWorkflow(workflow, backend, { input: 'Pass it on.', id: 'run', hooks: hooks(backend) });
}

const story = ({ turns }) =>
  turns.map(({ agent, state }) => (state === 'committed' ? agent : `${agent}:${state}`)).join(' ');

it.each(['memory', 'simulator'])('fans out and in, in the %s backend', async (kind) => {
  expect(await play(DIAMOND, {}, { kind })).toMatchObject({
    state: 'done',
    result: { text: 'd(b(a()) c(a()))' },
  });
});

it('skips a join that lacks a branch', async () => {
  const report = await play(DIAMOND, { c: { program: 'zebra' } });
  expect(story(report)).toBe('a b c:rejected d:skipped');
  expect(report).toMatchObject({ state: 'stopped', result: null });
});

it('goes on without a branch under "join: any", but not without all', async () => {
  const [zebra, d] = [{ program: 'zebra' }, { join: 'any' }];
  expect(await play(DIAMOND, { c: zebra, d })).toMatchObject({
    state: 'stopped',
    result: { text: 'd(b(a()))' },
  });
  expect((await play(DIAMOND, { b: zebra, c: zebra, d })).result).toBeNull();
});

it('ends a loop on its last line, and hands on only the last output', async () => {
  const report = await play(LOOP, { c: { program: 'picky', until: 'OK' } });
  expect(story(report)).toBe('a b c b c d');
  expect(report).toMatchObject({ state: 'done', exhausted: [], result: { text: 'd(b(Not yet OK))' } });
});

it('ends a loop at its bound, and says so', async () => {
  const report = await play(LOOP, { c: { until: 'OK' } }, { kind: 'memory', keys: { rounds: 40 } });
  expect(report).toMatchObject({ state: 'done', exhausted: [['b', 'c']] });
  expect(report.turns).toHaveLength(82);
  expect(Math.max(...proposalsIn(report.trace).map(({ parents }) => parents.length))).toBe(32);
});

it('lets no draft out of a loop whose reviewer was stopped', async () => {
  const report = await play(LOOP, { c: { program: 'zebra' } });
  expect([story(report), report.result]).toEqual(['a b c:rejected d:skipped', null]);
});

it('lets none out in the last round either, when its writer would go on with any message', async () => {
  const report = await play(LOOP, { b: { join: 'any' }, c: { program: 'zebra' } }, { keys: { rounds: 1 } });
  expect([story(report), report.result]).toEqual(['a b c:rejected d:skipped', null]);
});

it('says so when a loop ends before the output agent has had a turn', async () => {
  const keys = { output: 'b', rounds: 1 };
  const report = await play(['a -> c', 'c -> b', 'b -> c', 'a -> d'], {}, { kind: 'memory', keys });
  expect(report.turns).toContainEqual(
    expect.objectContaining({
      agent: 'b',
      state: 'skipped',
      reason: 'Its loop ended before its first turn.',
    }),
  );
});

it('audits the result though no agent is critical', async () => {
  const report = await play(DIAMOND, { a: { program: 'zebra' } }, { keys: { critical: 0 } });
  expect([story(report), report.result]).toEqual(['a b c d:rejected', null]);
});

it('withholds a result that rests on a revoked output, and names what does', async () => {
  const keys = {
    output: 'b',
    judges: { sentry: { use: 'rules' }, pool: objectingTo('a()') },
  };
  let first = '';
  const hooks = (backend) => ({
    async output(text, { agent, inputs }) {
      if (agent === 'b') first = inputs[0].proposal;
      if (agent === 'c') backend.transport('b').challenge(first);
      await backend.usage();
      return text;
    },
  });
  const report = await play(['a -> b', 'b -> c', 'c -> d'], { c: { tier: 'direct' } }, { keys, hooks });
  expect(report).toMatchObject({ state: 'stopped', result: null });
  expect(report.revocations).toMatchObject([{ agent: 'a', descendants: [{ agent: 'b' }] }]);
  expect(story(report)).toBe('a b c:withheld d:skipped');
});

it('fails with the first turn that does, and waits for no other', async () => {
  const playing = play(DIAMOND, { b: { program: 'stuck' }, c: { program: 'broken' } }, { kind: 'memory' });
  await expect(playing).rejects.toThrow('c could not take its turn: out of ink');
});

it('gives up on a turn that does not end', async () => {
  const playing = play(DIAMOND, { a: { program: 'stuck' } }, { kind: 'memory', keys: { turnTimeoutMs: 10 } });
  await expect(playing).rejects.toThrow(
    new UnavailableError('a did not end its turn within 10 ms (turnTimeoutMs).'),
  );
});
