/** A program that joins as the agents whose folders it is given, and sends what the benchmark asks for. */
import '@venire/polyfill';
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DeclinedError, joinCluster } from '@venire/node';
import { assert, messageOf } from '@venire/protocol';
import { keepHeapLean } from '../../../apps/cli/src/commands/cluster/heap.ts';
import { drive } from '../load.ts';
import { EVIDENCE, outputOf, TASK } from '../outputs.ts';
import { answer } from '../rig/calls.ts';

keepHeapLean();

const joining = Promise.all(process.argv.slice(2).map((home) => joinCluster({ home })));

process.on('disconnect', () => process.exit()).on('SIGTERM', () => process.exit());

answer('drive', async (load) => {
  const agents = await joining;
  while (agents.some(({ node, roster }) => node.reachable < roster.auditors.length)) await sleep(50);
  return drive(load, async (bad, signal) => {
    // At random, since taking turns would give all the bad outputs to a few agents.
    const agent = agents[randomInt(agents.length)];
    assert(agent, 'there is an agent');
    try {
      const sending = { task: TASK, evidence: EVIDENCE, output: outputOf(bad), signal };
      const { state, path } = await agent.send(sending);
      return `${state} by ${path}`;
    } catch (error) {
      if (error instanceof DeclinedError) return `refused as ${error.code}`;
      return signal?.aborted ? 'given up' : `failed: ${messageOf(error)}`;
    }
  });
});
