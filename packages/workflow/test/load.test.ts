import { InputError } from '@venire/protocol';
import { expect, it } from 'vitest';
import { loadWorkflow } from '../src/declared/workflow.ts';
import { declare } from './files.ts';

const CODE = `
export const look = { sideEffects: false, parameters: { required: ['at'] }, run: ({ at }, { caller }) => ({ at, caller }) };
export const pay = { sideEffects: true, run() {} };
export const insert = { sideEffects: true, run: () => ({ id: 7n }) };
export const post = { sideEffects: true, run() { const reply = { status: 201 }; return Object.assign(reply, { reply }); } };
export const vague = { run() {} };
export const garbled = { sideEffects: false, parameters: { type: 'thing' }, run() {} };`;

const model = { model: 'm', baseUrl: 'http://127.0.0.1:1/v1' };
const a = { prompt: 'Work.' };
const load = (keys) =>
  loadWorkflow(
    declare({ model, input: 'a', output: 'b', agents: { a, b: a }, edges: ['a -> b'], ...keys }, CODE),
  );
const withB = (b) => ({ agents: { a, b: { ...a, ...b } } });

it('adds the requester, the host and the edges that side effects and corrections need', async () => {
  const { config, tools } = await load({
    agents: { a: { ...a, tools: 'look' }, b: { ...a, tools: ['look', 'pay'] }, fixer: null },
    policy: { onReject: 'correct', inspector: 'fixer' },
  });
  expect(config.agents.slice(3)).toMatchObject([
    { name: 'tools', hosts: ['look', 'pay'], demands: 'pool' },
    { name: 'user', requester: true },
  ]);
  expect(config.edges.map((edge) => edge.join('>'))).toEqual(['a>b', 'b>tools', 'fixer>b']);
  expect(tools.map(({ callers }) => callers)).toEqual([['a', 'b', 'fixer'], ['b']]);
  expect(await tools[0].run({ caller: 'a', input: '{"at":1}' })).toBe('{"at":1,"caller":"a"}');
  await expect(tools[0].run({ caller: 'a', input: '{}' })).rejects.toThrow("required property 'at'");
});

it('does not report a tool that has had its effect as failed, for a result that is not JSON', async () => {
  const { tools } = await load(withB({ tools: ['insert', 'post'] }));
  const results = await Promise.all(tools.map(({ run }) => run({ caller: 'b', input: '{}' })));
  expect(results).toEqual([expect.stringContaining('id: 7'), expect.stringContaining('status: 201')]);
});

it.each([
  [{ round: 2 }, /line \d+, round: unknown key "round". Did you mean "rounds"/],
  [{ rounds: 0 }, /line \d+, rounds/],
  [{ input: undefined }, 'input: name the agent that starts'],
  [{ output: 'bb' }, /output: "bb" is not under agents. Did you mean "b"/],
  [{ output: 'constructor' }, 'is not under agents'],
  [{ edges: ['a -> c'] }, '"c" is not under agents'],
  [{ edges: [] }, 'agents.b: nothing reaches it'],
  [{ model: undefined }, 'agents.a: give it a model'],
  [{ model: 'gpt' }, 'model: give { model, baseUrl }'],
  [{ module: './gone.mjs' }, /line 1, module: cannot load .*gone.mjs/],
  [{ policy: { onReject: 'correct' } }, 'Name one as policy.inspector'],
  [{ policy: { inspector: 'b' } }, 'the inspector only corrects'],
  [{ agents: { a, b: a, Tools: a } }, 'Choose another name'],
  [withB({ prompt: undefined }), 'give it a prompt, or a program'],
  [withB({ until: 'DONE' }), 'b is in none'],
  [withB({ tools: ['lok'] }), /agents.b.tools: .* exports no "lok". Did you mean "look"/],
  [withB({ tools: ['vague'] }), 'sideEffects: say true or false'],
  [withB({ tools: ['garbled'] }), /garbled in .*schema is invalid/],
  [withB({ prompt: undefined, program: 'pay' }), 'a program is a function'],
])('refuses %j', async (keys, message) => {
  const loading = load(keys);
  await expect(loading).rejects.toThrow(message);
  await expect(loading).rejects.toBeInstanceOf(InputError);
});
