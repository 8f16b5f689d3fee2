import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, unattested } from '@venire/protocol';
import { toClaim } from '@venire/records';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { createJudge, judgeChainSchema } from '../src/create-judge.ts';
import { inSequence } from '../src/judge.ts';

const subject = unattested('clerk', toClaim({ task: 'Add up.', output: '2 + 2 = 5' }));
const never = new AbortController().signal;
const pass = { verdict: 'pass', code: 'none', reason: '' };

describe('a chain', () => {
  test('stops at the first judge that does not pass, and sums the tokens so far', async () => {
    const dissent = { verdict: 'dissent', code: 'other', reason: 'No.' };
    const unasked = vi.fn();
    const judge = inSequence([
      async () => ({ ...pass, tokens: { input: 10, output: 1 } }),
      async () => pass,
      async () => ({ ...dissent, tokens: { input: 5, output: 2 } }),
      unasked,
    ]);
    expect(await judge(subject, never)).toEqual({ ...dissent, tokens: { input: 15, output: 3 } });
    expect(unasked).not.toHaveBeenCalled();
  });

  test.each([
    ['rejects', () => Promise.reject(new Error('Down.'))],
    ['throws no error', () => Promise.reject(Object.create(null))],
    ['answers nothing', async () => undefined],
    ['answers a word', async () => 'pass'],
    ['passes with a fault', async () => ({ ...pass, code: 'injected' })],
    ['gives a code that no ballot can carry', async () => ({ verdict: 'dissent', code: 'Bad!', reason: '' })],
  ])('abstains when a judge %s', async (_, broken) => {
    expect(await inSequence([broken, async () => pass])(subject, never)).toMatchObject({
      verdict: 'abstain',
      code: 'error',
    });
  });

  test('abstains when it is empty', async () =>
    expect((await inSequence([])(subject, never)).verdict).toBe('abstain'));

  test('does not wait for a judge that ignores its signal', async () => {
    const deadline = new AbortController();
    const opinion = inSequence([() => new Promise(() => {})])(subject, deadline.signal);
    deadline.abort();
    expect(await opinion).toMatchObject({ verdict: 'abstain', code: 'timeout' });
  });
});

describe('its settings', () => {
  test('become a list of plain JSON that parses to itself', () => {
    expect(judgeChainSchema.parse({ use: 'rules' })).toEqual([{ use: 'rules' }]);
    const chain = judgeChainSchema.parse([
      { use: 'rules', forbid: ['x'], grounding: false },
      { use: 'module', path: 'mine.mjs', options: { limit: 3 } },
      { use: 'llm', model: 'small', baseUrl: 'http://127.0.0.1:1/v1' },
    ]);
    expect(judgeChainSchema.parse(JSON.parse(JSON.stringify(chain)))).toEqual(chain);
  });

  test.each([
    [[]],
    [{ use: 'magic' }],
    [{ use: 'rules', forbids: ['x'] }],
    [{ use: 'rules', forbid: [' '] }],
    [{ use: 'module' }],
  ])('may not be %j', (config) => expect(judgeChainSchema.safeParse(config).success).toBe(false));
});

describe('a module', () => {
  const baseDir = mkdtempSync(join(tmpdir(), 'venire-module-'));
  afterAll(() => rmSync(baseDir, { recursive: true }));

  function build(path, source, rest = []) {
    if (source) writeFileSync(join(baseDir, path), source);
    const context = { stage: 'pool', baseDir, agents: { clerk: { criteria: 'Be kind.' } }, env: {} };
    return createJudge([{ use: 'module', path, options: { limit: 3 } }, ...rest], context);
  }

  test("gets the subject, its options, the stage and the agent's criteria", async () => {
    const source = `export default ({ task }, { options, stage, criteria }) =>
      ({ verdict: 'dissent', code: 'mine', reason: [task, options.limit, stage, criteria].join('|') });`;
    const judge = await build('echo.mjs', source);
    expect(await judge(subject, never)).toEqual({
      verdict: 'dissent',
      code: 'mine',
      reason: 'Add up.|3|pool|Be kind.',
    });
  });

  test('cannot change what the next judge reads', async () => {
    const source = `export default (subject) => ((subject.output.text = ''), ${JSON.stringify(pass)});`;
    const judge = await build('meddle.mjs', source, [{ use: 'rules' }]);
    expect((await judge(subject, never)).code).toBe('miscalculation');
  });

  test.each([
    ['missing.mjs', undefined],
    ['throws.mjs', 'throw new Error("Broken.")'],
    ['unnamed.mjs', 'export const judge = () => {};'],
  ])('%s is refused by its path', async (path, source) => {
    const error = await build(path, source).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(join(baseDir, path));
  });
});
