/** A declared workflow on a real model. It must come to an orderly end, whatever the model says. */
import { expect, inject, test } from 'vitest';
import { declare } from '../../packages/workflow/test/files.ts';
import { venire } from '../support/cluster.ts';
import { MODEL } from './install.ts';

const CODE = `export const record = ({ use }) => use('get_order', '{"order":"O-1042"}');
export const get_order = { sideEffects: false, run: ({ order }) => ({ order, total: 38.5, status: 'delivered' }) };`;

test('a workflow runs on the model, and each of its outputs is audited', async () => {
  const workflow = {
    auditors: 4,
    model: { model: MODEL, baseUrl: inject('baseUrl'), timeoutMs: 300_000, temperature: 0, maxTokens: 200 },
    input: 'clerk',
    output: 'editor',
    agents: {
      clerk: { program: 'record', tools: 'get_order' },
      writer: { prompt: "Answer the customer in one sentence, from the clerk's record." },
      editor: { prompt: "Repeat the writer's answer politely, in one sentence." },
    },
    edges: ['clerk -> writer', 'writer -> editor'],
    policy: { onReject: 'retry', retries: 1 },
  };
  const input = 'What is the total of order O-1042?';
  const { status, stdout, stderr } = await venire([
    'run',
    declare(workflow, CODE),
    '--input',
    input,
    '--json',
  ]);
  expect([0, 1], stderr).toContain(status);
  const proposals = JSON.parse(stdout).trace.filter(({ kind }) => kind === 'proposed');
  for (const { agent, verdict, output } of proposals)
    console.log(`${agent}, ${verdict.state}: ${output.text}`);
  expect(proposals.map(({ agent }) => agent)).toContain('writer');
  expect(proposals.filter(({ verdict }) => verdict.ballots.length === 0)).toEqual([]);
});
