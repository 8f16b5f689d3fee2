/** The holder of an agent's folder, as the gateway sees it, and the two ends of a connection to one. */
import type { Socket } from 'node:net';
import { UnavailableError } from '@venire/protocol';
import type { AgentPeer } from '../agent/agent-peer.ts';
import { type AnswerOf, type Attempt, OPERATIONS, type Operation, type RequestOf } from './operations.ts';
import { HolderGoneError, rpcOver } from './socket.ts';

const STATUS_MS = 1000;
/** A process that says nothing for this long is taken to be frozen. */
export const SILENCE_MS = 30_000;

export interface Holder {
  /** Rejects with `HolderGoneError` if the next holder may be asked, which it may once `ended` has settled. */
  call<Name extends Operation>(
    name: Name,
    request: RequestOf<Name>,
    attempt: Attempt,
  ): Promise<AnswerOf<Name>>;
  unreadiness(): string | undefined;
  ended: Promise<unknown>;
  close(): Promise<void>;
}

interface HolderFunctions {
  call(id: number, name: Operation, request: never, isRetry: boolean): Promise<unknown>;
  cancel(id: number): void;
  /** True once the folder is unlocked, and false if the holder keeps it. */
  release(): Promise<boolean>;
}

interface CallerFunctions {
  status(unreadiness: string | null): void;
}

/** Runs an operation in this process. */
export async function callLocally<Name extends Operation>(
  agent: AgentPeer,
  name: Name,
  request: RequestOf<Name>,
  attempt: Attempt,
): Promise<AnswerOf<Name>> {
  try {
    if (!agent.node.running) throw new HolderGoneError();
    return await OPERATIONS[name](agent, request, attempt);
  } catch (error) {
    if (agent.node.running) throw error;
    throw (await agent.node.stopped) ?? new HolderGoneError();
  }
}

/** The holder's end. Without `handOver` it keeps the folder. */
export function serveCaller(socket: Socket, agent: AgentPeer, handOver?: () => Promise<void>): void {
  const calls = new Map<number, AbortController>();
  let isAsker = false;
  const rpc = rpcOver<CallerFunctions, HolderFunctions>(socket, {
    async call(id, name, request, isRetry) {
      const abort = new AbortController();
      calls.set(id, abort);
      try {
        return await callLocally(agent, name, request, { signal: abort.signal, isRetry });
      } catch (error) {
        // The caller learns that the agent has stopped from the end of the connection.
        if (!agent.node.running) socket.destroy();
        throw error;
      } finally {
        calls.delete(id);
      }
    },
    cancel: (id) => calls.get(id)?.abort(),
    async release() {
      if (!handOver && agent.node.running) return false;
      isAsker = true;
      await (handOver?.() ?? agent.node.stopped);
      return true;
    },
  });
  const report = (): void => void rpc.status.asEvent(agent.node.unreadiness ?? null);
  const timer = setInterval(report, STATUS_MS).unref();
  report();
  // The asker's connection outlasts the agent, since its end tells the gateway that the program has joined.
  const onUnlocked = (): void => void (isAsker || socket.destroy());
  agent.node.once('unlocked', onUnlocked);
  socket.unref().once('close', () => {
    clearInterval(timer);
    agent.node.off('unlocked', onUnlocked);
    for (const abort of calls.values()) abort.abort();
  });
}

/** The other end. */
export function remoteHolder(socket: Socket, agent: string): Holder & Pick<HolderFunctions, 'release'> {
  let unreadiness: string | undefined = 'starting';
  let lastId = 0;
  const ended = new Promise((resolve) => socket.once('close', resolve));
  const silence = setTimeout(() => {
    rpc.$rejectPendingCalls(({ reject }) =>
      reject(new UnavailableError(`The process that holds ${agent}'s folder does not answer.`)),
    );
    socket.destroy();
  }, SILENCE_MS);
  void ended.then(() => clearTimeout(silence));
  const rpc = rpcOver<HolderFunctions, CallerFunctions>(socket, {
    status(reason) {
      unreadiness = reason ?? undefined;
      silence.refresh();
    },
  });

  return {
    async call(name, request, { signal, isRetry }) {
      if (rpc.$closed) throw new HolderGoneError();
      const id = ++lastId;
      const cancel = (): void => void rpc.cancel(id).catch(() => {});
      signal?.addEventListener('abort', cancel);
      try {
        return (await rpc.call(id, name, request as never, isRetry)) as AnswerOf<typeof name>;
      } finally {
        signal?.removeEventListener('abort', cancel);
      }
    },
    release: () => rpc.release(),
    unreadiness: () => unreadiness,
    ended,
    close: async () => void socket.destroy(),
  };
}
