/** The simulator's judges take no time, which must not let a spot check outrun the agents. */

import { expect, it } from 'vitest';
import { revocationsIn } from '../../packages/workflow/src/trace.ts';
import { stage } from '../../packages/workflow/test/stage.ts';
import { objectingTo } from '../support/objecting.ts';

const options = {
  judges: { sentry: { use: 'rules' }, pool: objectingTo('ZEBRA') },
  policy: { spotChecks: 1 },
};

it('ends a spot check after the run, and counts it', async () => {
  const { run, backend, paid } = await stage(
    { a: () => 'ZEBRA', b: ({ use }) => use('pay', 'cat') },
    options,
  );
  await run.turn('a', { to: ['b'] });
  expect([(await run.turn('b')).state, paid]).toEqual(['committed', ['cat']]);
  // Four auditors, for the call and for each of the two outputs.
  expect((await backend.usage()).pool.calls).toBe(12);
  expect(revocationsIn(run.trace)).toMatchObject([{ revoked: { agent: 'a' }, descendants: { length: 2 } }]);
});

it('does not keep a challenge waiting for it', async () => {
  const { run, backend } = await stage({ a: () => 'ZEBRA', b: () => 'cat' }, options);
  backend.transport('a').challenge((await run.turn('a')).proposal);
  await run.turn('b');
  await new Promise(setImmediate);
  expect(revocationsIn(run.trace)).toHaveLength(1);
});
