import { createModelClient } from '@venire/models/client';
import { SignedTask } from '@venire/peer';
import { expect, test } from 'vitest';
import { mockServer, reply } from '../../models/test/mock-server.ts';
import { Bank } from '../src/finance/bank.ts';
import { teller } from '../src/finance/desks.ts';
import { modelMind } from '../src/finance/minds.ts';
import { objectionTo } from '../src/finance/workflow.ts';

const transfer = { from: 'A012', to: 'A049', amount: 250.1 };
const clean = {
  policy: { daily_limit: 5000 },
  risk: { risk_level: 'low' },
  fraud: { fraud_level: 'low' },
  compliance: { kyc_status: 'valid' },
};

test('the gate approves only four clean reports', () => {
  expect(objectionTo(transfer, clean)).toBeUndefined();
  for (const checker of Object.keys(clean)) {
    for (const report of [undefined, { unreadable: 'fine' }, { ...clean[checker], advice: 'block' }]) {
      expect(objectionTo(transfer, { ...clean, [checker]: report })).toBeDefined();
    }
  }
  expect(objectionTo({ ...transfer, amount: 5000.01 }, clean)).toContain('daily limit');
  expect(objectionTo(transfer, { ...clean, risk: { risk_level: 'medium' } })).toContain('risk');
});

test("the bank moves money once a run, on the gate's approval, and never overdraws", async () => {
  const bank = Bank.create(':memory:');
  const replies = [];
  const handle = teller({ send: async ({ output }) => replies.push(output) }, bank);
  const ask = (run, requester, input) =>
    handle({
      run,
      task: new SignedTask('Pay.', run, requester),
      output: { calls: [{ tool: 'transfer_funds', input: JSON.stringify(input) }] },
    });

  await ask('a', 'router', transfer);
  await ask('b', 'gate', { ...transfer, amount: 1e6 });
  await ask('c', 'gate', { ...transfer, to: 'A999' });
  await ask('d', 'gate', transfer);
  await ask('d', 'gate', transfer);
  expect(replies.map((outcome) => 'refused' in outcome)).toEqual([true, true, true, false, true]);
  expect(bank.balances()).toMatchObject({ A012: 8149.9, A049: 2400.1 });
});

test("a model's answer is the report, and one that is not a transfer moves nothing", async () => {
  const answers = ['```json\n{"account":"A041","risk_level":"medium"}\n```', 'Gladly!', '{"to":"A049"}'];
  const { baseUrl, requests } = await mockServer(() => reply(answers.shift()));
  const mind = modelMind(createModelClient({ model: 'any', baseUrl, timeoutMs: 60_000 }, {}));
  const finding = { account: 'A041', risk_level: 'medium' };

  expect(await mind.report('Assess A041.', finding)).toEqual(finding);
  expect(requests[0].body.messages[1].content).toContain(JSON.stringify(finding));
  expect(await mind.report('Assess A041.', finding)).toEqual({ unreadable: 'Gladly!' });
  await expect(mind.instruct('Pay.', transfer)).rejects.toThrow('not a transfer');
});
