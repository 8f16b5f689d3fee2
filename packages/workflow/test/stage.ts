import { onTestFinished } from 'vitest';
import { configOf, openBackend } from '../../lab/src/backends/index.ts';
import { Run } from '../src/run.ts';

const FORBID = { use: 'rules', forbid: ['ZEBRA'] };

/** A run of a, b and c on four simulated auditors. Each has the bank's `pay`, whose calls go into `paid`. */
export async function stage(handlers, { policy = {}, tiers = {}, judges = { sentry: FORBID } } = {}) {
  const paid = [];
  const pay = ({ input }) => `paid ${paid.push(input) && input}`;
  const tools = [{ name: 'pay', host: 'bank', sideEffects: true, run: pay }];
  const config = configOf({
    auditors: 4,
    agents: Object.fromEntries(['a', 'b', 'c', 'bank'].map((name) => [name, { tier: tiers[name] }])),
    edges: ['a -> b', 'b -> c', 'a -> bank', 'b -> bank', 'c -> bank'],
    judges,
    policy: { spotChecks: 0, ...policy },
  });
  const backend = await openBackend({ kind: 'simulator', config, tools });
  onTestFinished(() => backend.close());
  const roles = Object.fromEntries(
    Object.entries(handlers).map(([name, handler]) => [name, { handler, tools }]),
  );
  return { backend, paid, run: new Run(backend, { id: 'run', task: 'Name an animal.', roles }) };
}
