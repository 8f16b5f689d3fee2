import { afterAll, expect, test, vi } from 'vitest';
import { joinCluster, UnavailableError } from '../../dist/index.js';
import { TestCluster } from '../support/cluster.ts';

const cluster = new TestCluster();
afterAll(() => cluster.dispose());

test('while the auditors are down no tool runs and direct outputs pass, and calls work again once they are up', async () => {
  await cluster.init({
    auditors: 4,
    agents: { bank: { hosts: ['balance'], tier: 'direct' }, clerk: {}, porter: {} },
    edges: ['bank -> clerk', 'bank -> porter'],
  });
  const balance = vi.fn(() => 12);
  const [bank, clerk] = await Promise.all(
    ['bank', 'clerk'].map((name) => joinCluster({ home: cluster.homeOf(name), tools: { balance } })),
  );
  try {
    await expect(clerk.call('bank', 'balance', {})).rejects.toThrow(UnavailableError);
    expect(balance).not.toHaveBeenCalled();
    const telling = ['clerk', 'porter'].map((name) =>
      bank.send({ to: [name], task: 'Tell.', output: 'We are closed.', step: 'notice' }),
    );
    expect(await Promise.all(telling)).toMatchObject([{ path: 'direct' }, { path: 'direct' }]);
    await cluster.up();
    await vi.waitFor(() => clerk.call('bank', 'balance', {}), { timeout: 90_000, interval: 500 });
    expect(balance).toHaveBeenCalledOnce();
  } finally {
    await Promise.all([bank.close(), clerk.close()]);
  }
});
