/** What rests on a revoked output: all of it is reported, and nothing more is built on it. */
import { Run } from '@venire/workflow';
import { expect, it } from 'vitest';
import { revocationsIn } from '../../packages/workflow/src/trace.ts';
import { stage } from '../../packages/workflow/test/stage.ts';
import { objectingTo } from '../support/objecting.ts';

/** The sentries miss what the pool finds. */
const judges = { sentry: { use: 'rules' }, pool: objectingTo('ZEBRA') };
const zebra = () => 'ZEBRA';

async function revoke({ backend }, { agent, proposal }) {
  backend.transport(agent).challenge(proposal);
  await backend.usage();
}

it('reports an output whose author remembered the revoked one', async () => {
  const staged = await stage({ a: ({ history }) => (history.length ? 'As I said.' : 'ZEBRA') }, { judges });
  const first = await staged.run.turn('a');
  await staged.run.turn('a');
  await revoke(staged, first);
  expect(revocationsIn(staged.run.trace)).toMatchObject([{ descendants: [{ step: 'a/2' }] }]);
});

it('gives no handler a revoked message again, or one that rests on it', async () => {
  const seen = [];
  const handler = ({ history, inputs }) =>
    seen.push([...history, ...inputs].map(({ text }) => text)) && 'cat';
  const staged = await stage({ a: zebra, b: handler, c: handler }, { judges });
  const { run } = staged;
  const first = await run.turn('a', { to: ['b'] });
  await run.turn('b', { to: ['c'] });
  await revoke(staged, first);
  const states = [(await run.turn('b')).state, (await run.turn('c')).state];
  expect(seen).toEqual([['ZEBRA'], [], []]);
  expect(states).toEqual(['committed', 'committed']);
});

// The auditors never see a direct output, so they cannot follow a revocation through one.
it('makes no call that rests on a revoked output by way of a direct agent', async () => {
  const staged = await stage(
    { a: zebra, b: () => 'Pay the cat.', c: zebra },
    { judges, tiers: { b: 'direct' } },
  );
  const { run, paid } = staged;
  const first = await run.turn('a', { to: ['b'] });
  await run.turn('b', { to: ['c'] });
  const handler = ({ use }) => revoke(staged, first).then(() => use('pay', 'cat'));
  expect([(await run.turn('c', { handler })).state, paid]).toEqual(['withheld', []]);
});

it('keeps a revocation that overtakes its verdict', async () => {
  const { backend } = await stage({});
  const post = backend.transport('a');
  const send = post.send.bind(post);
  post.send = async (sending) => {
    const verdict = await send(sending);
    post.emit('revoked', verdict.proposal);
    return verdict;
  };
  const run = new Run(backend, { task: 'Name an animal.', roles: { a: { handler: () => 'cat' } } });
  await run.turn('a');
  expect(revocationsIn(run.trace)).toHaveLength(1);
});
