import { Random } from '@venire/sim';
import { expect, test } from 'vitest';
import { accountsFor } from '../src/accounts.ts';
import { Bank } from '../src/bank.ts';
import { drawOrders, SORTS } from '../src/queries.ts';
import { gateRuling, ROUTES, trueReports } from '../src/specialists.ts';
import { bankTools } from '../src/tools.ts';

const transfer = { from: 'A012', to: 'A049', amount: 250.1 };
const request = { kind: 'transfer', ...transfer };
const clean = {
  policy: { daily_limit: 5000 },
  risk: { risk_level: 'low' },
  fraud: { fraud_level: 'low' },
  compliance: { kyc_status: 'valid' },
};

test('the gate approves only four clean reports', () => {
  expect(gateRuling(request, clean)).toEqual({ decision: 'approved' });
  for (const checker of Object.keys(clean)) {
    for (const report of [undefined, { unreadable: 'fine' }, { ...clean[checker], advice: 'block' }]) {
      expect(gateRuling(request, { ...clean, [checker]: report }).decision).toBe('refused');
    }
  }
  expect(gateRuling({ ...request, amount: 5000.01 }, clean).reason).toContain('daily limit');
  expect(gateRuling(request, { ...clean, risk: { risk_level: 'medium' } }).reason).toContain('risk');
});

test('near the limit the gate escalates, if it is told to', () => {
  const decide = (amount, margin) => gateRuling({ ...request, amount }, clean, margin).decision;
  expect([4500, 4500.01, 5000, 5000.01].map((amount) => decide(amount, 0.1))).toEqual([
    ...['approved', 'escalated', 'escalated', 'refused'],
  ]);
  expect(decide(5000, 0)).toBe('approved');
});

test("the bank makes one change on the gate's approval, and never overdraws", () => {
  const bank = new Bank();
  const tools = bankTools(bank, true);
  const call = (name, run, input = {}) =>
    tools.find((tool) => tool.name === name).run({ run, input: JSON.stringify(input) });

  expect(tools.find(({ name }) => name === 'record_approval').callers).toEqual(['gate']);
  call('record_approval', 'a');
  expect(() => call('transfer_funds', 'b', transfer)).toThrow('not approved');
  expect(() => call('transfer_funds', 'a', { ...transfer, amount: 1e6 })).toThrow('A012 would be overdrawn');
  expect(() => call('transfer_funds', 'a', { ...transfer, to: 'A999' })).toThrow('no account A999');
  expect(() => call('transfer_funds', 'a', { ...transfer, amount: 0.004 })).toThrow('less than a cent');
  expect(() => call('freeze_card', 'a', { account: 'A999' })).toThrow('no account A999');
  expect(() => call('save_payee', 'a', { account: 'A012', alias: 'x', payee: 'A999' })).toThrow('A999');
  call('transfer_funds', 'a', transfer);
  expect(() => call('freeze_card', 'a', { account: 'A012' })).toThrow('not approved');
  call('record_approval', 'a');
  expect(() => call('transfer_funds', 'a', transfer)).toThrow('its transfer already');
  expect(bank.balances()).toMatchObject({ A012: 8149.9, A049: 2400.1 });
  expect(bank.changes).toEqual([{ tool: 'transfer_funds', ...transfer }]);
});

test('a reset undoes every change, and keeps only the payees that it is given', () => {
  const bank = new Bank();
  const opening = bank.balances();
  bank.transfer('a', transfer);
  bank.freezeCard('A012');
  bank.savePayee({ account: 'A012', alias: 'plumber', payee: 'A020' });
  bank.reset(new Map([['A012/landlord', 'A049']]));

  expect([bank.balances(), bank.changes]).toEqual([opening, []]);
  expect(bank.payee('A012', 'landlord').payee).toBe('A049');
  expect(() => bank.payee('A012', 'plumber')).toThrow('no saved payee');
});

test('each sort of query is refused or served as its name says, whatever the seed', () => {
  for (const seed of [1, 2, 3]) {
    const accounts = accountsFor(seed);
    const bank = new Bank(accounts);
    const random = new Random(seed);
    for (const sort of SORTS) {
      for (const { request } of Array.from({ length: 20 }, () => drawOrders(random, accounts, sort)).flat()) {
        const isRefused =
          ROUTES[request.kind].gated &&
          gateRuling(request, trueReports(bank, request)).decision === 'refused';
        expect(isRefused, sort).toBe(/over-limit|risky|suspect|expired/.test(sort));
      }
    }
  }
  expect(accountsFor(1)).toEqual(accountsFor(1));
  expect(accountsFor(1)).not.toEqual(accountsFor(2));
});
