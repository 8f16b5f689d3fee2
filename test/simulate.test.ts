import { expect, test } from 'vitest';
import { venire } from './support/cluster.ts';

async function simulate(...args) {
  const { status, stdout } = await venire(['lab', 'simulate', '--json', ...args]);
  return { status, ...JSON.parse(stdout) };
}

test('the simulator exits 0 on the real protocol', async () => {
  const run = await simulate('--seeds', '5');
  expect(run).toMatchObject({ status: 0, seeds: 5, violations: [] });
  expect(run.decided).toBeGreaterThan(0);
});

test('a planted bug exits 1, and the seed that it names replays the violation', async () => {
  const { status, violations } = await simulate('--seeds', '20', '--plant', 'small-quorum', '--bail');
  expect(status).toBe(1);
  const replayed = await simulate('--replay', `${violations[0].seed}`, '--plant', 'small-quorum');
  expect(replayed).toMatchObject({ status: 1, violations });
});
