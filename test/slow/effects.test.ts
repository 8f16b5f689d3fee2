/** Calls with side effects that a handler repeats, overlaps, leaves behind or gets wrong. */
import { proposalsIn } from '@venire/workflow';
import { expect, it } from 'vitest';
import { stage } from '../../packages/workflow/test/stage.ts';

const RETRY = { policy: { onReject: 'retry' } };

it('takes the same arguments for the same call, however a retry writes them', async () => {
  const inputs = ['{"to":"cat","for":"milk"}', '{ "for": "milk", "to": "cat" }'];
  const a = ({ use, attempt }) =>
    use('pay', inputs[attempt - 1]).then(() => (attempt === 1 ? 'ZEBRA' : 'cat'));
  const { run, paid } = await stage({ a }, RETRY);
  expect((await run.turn('a')).text).toBe('cat');
  expect(paid).toEqual([inputs[0]]);
});

it('tells apart two accounts whose numbers round to the same float', async () => {
  const inputs = ['{"to":9007199254740992}', '{"to":9007199254740993}'];
  const a = ({ use, attempt }) =>
    use('pay', inputs[attempt - 1]).then(() => (attempt === 1 ? 'ZEBRA' : 'cat'));
  const judges = { sentry: { use: 'rules', forbid: ['ZEBRA'], grounding: false, redirect: false } };
  const { run, paid } = await stage({ a }, { ...RETRY, judges });
  await run.turn('a');
  expect(paid).toEqual(inputs);
});

it('makes no call that was queued behind a rejected one', async () => {
  const a = ({ use }) => Promise.all([use('pay', 'ZEBRA'), use('pay', 'cat')]).then(String);
  const { run, backend, paid } = await stage({ a });
  expect((await run.turn('a')).state).toBe('rejected');
  await backend.usage();
  await backend.usage();
  expect([paid, proposalsIn(run.trace).length]).toEqual([[], 1]);
});

it('stops the turn though the handler catches the rejection', async () => {
  const a = ({ use }) => use('pay', 'ZEBRA').catch(() => use('pay', 'cat').catch(() => 'cat'));
  const { run, paid } = await stage({ a });
  expect([(await run.turn('a')).state, paid]).toEqual(['rejected', []]);
});

it('waits for a call that the handler did not, and takes none after the try', async () => {
  const uses = [];
  function a({ use, attempt }) {
    void use('pay', 'cat');
    uses.push(use);
    return attempt === 1 ? 'ZEBRA' : 'cat';
  }
  const { run, paid } = await stage({ a }, RETRY);
  await run.turn('a');
  expect(proposalsIn(run.trace).map(({ step }) => step)).toEqual(['a/1/1', 'a/1', 'a/1']);
  await expect(uses[1]('pay', 'dog')).rejects.toThrow('after its turn');
  expect(paid).toEqual(['cat']);
});

it('refuses arguments that are not text, and does not go on as if the call were made', async () => {
  const { run } = await stage({ a: ({ use }) => use('pay', { to: 'cat' }).then(() => 'Paid.') });
  await expect(run.turn('a')).rejects.toThrow('JSON.stringify');
  const hasty = ({ use }) => use('pay', { to: 'cat' }) && 'Paid.';
  await expect(run.turn('a', { handler: hasty })).rejects.toThrow('JSON.stringify');
});
