import '@venire/polyfill';
import { joinCluster, openMemberDir, startAuditor } from '@venire/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Link } from '../../packages/node/src/network/link.ts';
import { eventually, launch, TestCluster } from '../support/cluster.ts';

test('a peer whose gossip streams are reset, while its connections stay up, votes again', async () => {
  const cluster = await new TestCluster().init({ auditors: 4, agents: { coder: { tier: 'pool' } } });
  const sends = vi.spyOn(Link.prototype, 'send');
  const auditor = await startAuditor(await openMemberDir(cluster.homeOf('auditor-4')));
  const agent = await joinCluster({ home: cluster.homeOf('coder') });
  onTestFinished(async () => {
    await Promise.all([agent.close(), auditor.stop()]);
    await cluster.dispose();
  });
  // With the third down, no vote can end without the one in this process.
  const others = ['auditor-1', 'auditor-2'].map((name) => launch(['node', '--home', cluster.homeOf(name)]));
  onTestFinished(() => others.map(({ child }) => child.kill()));
  const audit = () => agent.send({ task: 'Name a colour.', output: 'Blue.' });
  await eventually(() => expect(auditor.linked).toHaveLength(3));
  await audit();

  const connections = [...new Set(sends.mock.contexts.map(({ connection }) => connection))];
  const gossiping = () =>
    connections.flatMap(({ streams }) => streams).filter(({ protocol }) => protocol.includes('meshsub'));
  await eventually(() => expect(gossiping().length).toBeGreaterThan(0));
  for (const stream of gossiping()) stream.abort(new Error('reset'));

  const { state, ballots } = await audit();
  expect(state).toBe('committed');
  expect(ballots.map((ballot) => ballot.auditor)).toContain('auditor-4');
  expect(connections.map(({ status }) => status)).not.toContain('closed');
});
