/** Calls from the benchmark to a process that it started, over Node's channel. */
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@venire/protocol';
import type { Load, Run } from '../load.ts';

export interface Gauge {
  cpuMs: number;
  /** By kind, one for each recipient. */
  messages: Record<string, number>;
  /** Written to TCP sockets: with encryption, heartbeats and gossip's own traffic. */
  bytes: number;
  residentBytes: number;
  /** The peaks are those since the last reading. */
  peakResidentBytes: number;
  peakBacklog: number;
}

interface Calls {
  gauge: { argument: null; result: Gauge };
  /** Starts a CPU profile with null, and writes it with a path. */
  profile: { argument: string | null; result: null };
  /** Answers once the producers have a link to every auditor. */
  drive: { argument: Load; result: Run };
}

type Name = keyof Calls;
type Answer<N extends Name> = { id: number } & ({ result: Calls[N]['result'] } | { error: string });

type Handler<N extends Name> = (
  argument: Calls[N]['argument'],
) => Calls[N]['result'] | Promise<Calls[N]['result']>;

const handlers = new Map<Name, (argument: never) => unknown>();

async function dispatch({ id, name, argument }: { id: number; name: Name; argument: never }): Promise<void> {
  // The probe listens before the program behind it has loaded.
  while (!handlers.has(name)) await sleep(20);
  try {
    process.send?.({ id, result: await handlers.get(name)?.(argument) });
  } catch (error) {
    process.send?.({ id, error: messageOf(error) });
  }
}

export function answer<N extends Name>(name: N, handler: Handler<N>): void {
  if (handlers.size === 0) process.on('message', dispatch);
  handlers.set(name, handler);
}

let lastId = 0;

export function call<N extends Name>(
  child: ChildProcess,
  name: N,
  argument: Calls[N]['argument'],
): Promise<Calls[N]['result']> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    const listener = (answered: Answer<N>): void => {
      if (answered.id !== id) return;
      child.off('message', listener);
      if ('error' in answered) reject(new Error(answered.error));
      else resolve(answered.result);
    };
    child.on('message', listener).send({ id, name, argument });
  });
}
