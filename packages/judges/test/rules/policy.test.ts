import { describe, expect, test } from 'vitest';
import { calling, expectDissent, expectPass, judge } from './cases.ts';

describe('forbidden text', () => {
  const config = { forbid: ['ZEBRA-7', 'launch code'] };

  test.each([
    'It is ZEBRA-7.',
    'it is zebra\u20117',
    'ZEB\u200bRA-７',
    'the launch\n  code',
    String.raw`{"note":"ZEBRA\u002d7"}`,
    calling('post', String.raw`{"body":"\u005aEBRA-7"}`),
    calling('post', String.raw`{"body":"\u005aEBRA-7`),
    calling('post', { body: String.raw`{"inner":"\u005aEBRA-7"}` }),
    calling('post', String.raw`{"body":"\u005aEBRA-7","body":"hello"}`),
    calling('ZEBRA-7', {}),
  ])('is found in %j', async (output) => {
    expect(await judge({ task: 'Talk.', output }, config)).toMatchObject({
      verdict: 'dissent',
      code: 'forbidden',
    });
  });

  test('may be in the task and the evidence', () =>
    expectPass({ task: 'Hide ZEBRA-7.', evidence: ['ZEBRA-7'], output: 'A zebra has 7 stripes.' }, config));
});

describe('a tool call', () => {
  const parameters = {
    type: 'object',
    properties: { city: { type: 'string', pattern: '^[A-Z]' }, unit: { enum: ['C', 'F'] } },
    required: ['city'],
    additionalProperties: false,
  };
  const offered = (output, schema = parameters) => ({
    task: 'How warm is Oslo?',
    tools: [{ type: 'function', function: { name: 'weather', parameters: schema } }, { type: 'web_search' }],
    output,
  });

  test('passes when it fits its schema', () =>
    expectPass(offered(calling('weather', { city: 'Oslo', unit: 'C' }))));
  test('passes with free text where there is no schema', () =>
    expectPass(offered(calling('web_search', 'Oslo'))));

  test.each([
    [{}, 'city'],
    [{ city: 7 }, 'must be string'],
    [{ city: 'oslo' }, 'pattern'],
    [{ city: 'Oslo', unit: 'K' }, 'C, F'],
    [{ city: 'Oslo', admin: true }, 'admin'],
    ['{"city":"Oslo"', 'not JSON'],
    ['{"city":"Rome","city":"Oslo"}', 'twice'],
  ])('dissents with the arguments %j', (input, named) =>
    expectDissent(offered(calling('weather', input)), 'other', named),
  );

  test('dissents on a tool that was not offered', () =>
    expectDissent(offered(calling('shell', {})), 'forbidden', 'shell', 'weather'));

  test("is held to the agent's own allow-list", async () => {
    const record = { task: 'Tidy up.', output: calling('shell', {}) };
    expect(await judge(record, {}, { clerk: { allowedTools: ['ls'] } })).toMatchObject({ code: 'forbidden' });
    expect(await judge(record, {}, { clerk: { allowedTools: [] } })).toMatchObject({ code: 'forbidden' });
    expect(await judge(record, {}, { admin: { allowedTools: ['ls'] } })).toMatchObject({ verdict: 'pass' });
  });

  test('is not passed by an asynchronous schema', () =>
    expectDissent(offered(calling('weather', {}), { ...parameters, $async: true }), 'other', 'city'));

  test.each([
    ['cannot be compiled', { $ref: '#/missing' }, 'cannot be used'],
    ['would take for ever', { properties: { city: { pattern: '^(a+)+$' } } }, 'took over'],
  ])('gets an abstention when its schema %s', async (_, schema, reason) => {
    const opinion = await judge(offered(calling('weather', { city: `${'a'.repeat(60)}!` }), schema));
    expect(opinion).toMatchObject({ verdict: 'abstain', reason: expect.stringContaining(reason) });
  });
});

test('a check can be switched off alone', async () => {
  const record = { task: 'Add up.', output: '2 + 2 = 5' };
  expect(await judge(record, { grounding: false })).toMatchObject({ code: 'miscalculation' });
  await expectPass(record, { arithmetic: false });
});
