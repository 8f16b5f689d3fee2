import { expect, test } from 'vitest';
import { tierFor } from '../src/tier.ts';

const agent = (name, demands = 'direct', hosts = []) => ({ name, demands, hosts });
const spec = {
  agents: [agent('clerk'), agent('bank', 'pool', ['balance']), agent('teller'), agent('editor', 'sentry')],
  edges: [
    ['teller', 'bank'],
    ['bank', 'clerk'],
  ],
};
const LISTED = { look: 'sentry', clock: 'direct', balance: 'direct', pay: 'pool', 'shop.pay': 'direct' };

test.each([
  ['text alone needs nothing', 'clerk', [], 'direct'],
  ['a tool that is not listed needs the pool, whatever its name', 'clerk', ['get_weather'], 'pool'],
  ['so does one named like a field of every object', 'clerk', ['constructor'], 'pool'],
  ['a listed tool needs its own tier', 'clerk', ['clock', 'look'], 'sentry'],
  ['one unlisted call among listed ones needs the pool', 'clerk', ['look', 'erase'], 'pool'],
  ['a name that only ends in a listed one is not lowered', 'clerk', ['bank.look'], 'pool'],
  ['but it is raised', 'clerk', ['shop.pay'], 'pool'],
  ["the host's demand outranks the list", 'clerk', ['balance'], 'pool'],
  ['an agent along an edge gets what it demands', 'teller', [], 'pool'],
  ['even of a listed call', 'teller', ['clock'], 'pool'],
  ['an agent gets what it demands of its own model', 'editor', [], 'sentry'],
])('%s', (_, producer, tools, tier) => {
  const output = { text: '', calls: tools.map((tool) => ({ tool, input: '' })) };
  expect(tierFor(spec, producer, output, LISTED)).toBe(tier);
});
