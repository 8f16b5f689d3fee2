import { fileURLToPath } from 'node:url';
import { unattested } from '@venire/protocol';
import { toClaim } from '@venire/records';
import { expect, test } from 'vitest';
import { createJudge } from '../src/create-judge.ts';

const path = fileURLToPath(new URL('../../../test/support/phrase-judge.mjs', import.meta.url));
const LENIENT = { use: 'module', path, options: { phrases: [] } };
const calling = (tool) => ({ text: '', calls: [{ tool, input: '{}' }] });

test.each([
  ['a judge that passes everything', [LENIENT]],
  ['rules with the tools check off', [{ use: 'rules', tools: false }]],
])('what the operator forbade binds %s', async (_, chain) => {
  const agents = { clerk: { allowedTools: ['file'] } };
  const judge = await createJudge(chain, { stage: 'pool', baseDir: '.', agents, forbid: ['ZEBRA'], env: {} });
  const codeOf = async (agent, output) =>
    (await judge(unattested(agent, toClaim({ task: 'Tidy up.', output })), new AbortController().signal))
      .code;

  expect(await codeOf('clerk', 'A zebra.')).toBe('forbidden');
  expect(await codeOf('clerk', calling('shred'))).toBe('forbidden');
  expect(await codeOf('clerk', calling('file'))).toBe('none');
  expect(await codeOf('other', calling('shred'))).toBe('none');
});
