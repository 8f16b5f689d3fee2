/**
 * How a program and the gateway share an agent. The folder's lock ensures that only one process signs for it.
 *
 * 1. Whoever holds the folder listens on its socket.
 * 2. A program asks there for the folder. The gateway holds new calls back, stops its peer and unlocks.
 * 3. The program joins, and closes the connection on which it asked.
 * 4. The gateway then connects to the program, and has it run the clients' calls.
 * 5. When that connection ends, the gateway joins again, and resumes the audits that were open.
 */
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '@venire/protocol';
import pRetry, { AbortError } from 'p-retry';
import { type AgentOptions, AgentPeer } from '../agent/agent-peer.ts';
import { MovedOnError } from '../home/adopt.ts';
import { DirInUseError } from '../home/heartbeat.ts';
import { type MemberDir, openMemberDir } from '../home/member-dir.ts';
import { isLocked } from '../ledger/lock.ts';
import { callLocally, type Holder, remoteHolder, SILENCE_MS, serveCaller } from './holder.ts';
import { connectIn, HolderGoneError, listenIn } from './socket.ts';

/** The next holder resumes an audit that takes longer than this. */
const DRAIN_MS = 3000;

/** Two processes may reach for a free folder at once, and the loser must ask the winner. */
const retryRaces = <T>(attempt: () => Promise<T>): Promise<T> =>
  pRetry(attempt, {
    retries: 30,
    factor: 1,
    minTimeout: 100,
    shouldRetry: ({ error }) =>
      [DirInUseError, MovedOnError, HolderGoneError].some((race) => error instanceof race),
  });

async function openAgentDir(dir: string): Promise<MemberDir> {
  const home = await openMemberDir(dir);
  if (home.self.role === 'agent') return home;
  throw new InputError(`${dir} is an auditor's folder, not an agent's.`);
}

async function start(
  home: MemberDir,
  options: AgentOptions,
  handOver?: (agent: AgentPeer, asker: Socket) => Promise<void>,
): Promise<AgentPeer> {
  // Waiting for the lock would block the event loop.
  if (isLocked(home.dir)) throw new DirInUseError(home.dir);
  const serve = (socket: Socket): void =>
    serveCaller(socket, agent, handOver && (() => handOver(agent, socket)));
  const agent: AgentPeer = new AgentPeer(home, options, () => listenIn(home.dir, serve));
  await agent.node.start();
  return agent;
}

/**
 * For a program. It takes the folder `home` from the gateway, but not from another program.
 * It resolves once the agent is listening and dialling, and need not wait for the cluster: `send` does.
 */
export const joinCluster = (options: AgentOptions & { home: string }): Promise<AgentPeer> =>
  retryRaces(async () => {
    const home = await openAgentDir(options.home);
    const socket = await connectIn(home.dir);
    try {
      if (socket && !(await remoteHolder(socket, home.name).release()))
        throw new AbortError(new DirInUseError(home.dir));
      return await start(home, options);
    } finally {
      socket?.destroy();
    }
  });

/** For the gateway. It connects to the program that holds the folder, or else joins until a program asks. */
export const reachAgent = (dir: string, onJoin: (agent: AgentPeer) => void): Promise<Holder> =>
  retryRaces(async () => {
    const home = await openAgentDir(dir);
    const socket = await connectIn(dir);
    if (socket) return remoteHolder(socket, home.name);

    const askers: Promise<unknown>[] = [];
    const agent = await start(home, {}, async (leaving, asker) => {
      const joined = new Promise((resolve) => asker.once('close', resolve));
      askers.push(Promise.race([joined, sleep(SILENCE_MS, undefined, { ref: false })]));
      await leaving.node.drain(DRAIN_MS);
      await leaving.close();
    });
    onJoin(agent);
    return {
      call: (...call) =>
        askers.length > 0 ? Promise.reject(new HolderGoneError()) : callLocally(agent, ...call),
      unreadiness: () => (askers.length > 0 ? 'starting' : agent.node.unreadiness),
      ended: agent.ended.then(() => Promise.all(askers)),
      close: () => agent.close(),
    };
  });
