/** What paired runs need of the agents under study, whether those are the bank's or a user's. */

import type { Expectation, Trace } from '@venire/attacks';
import type { Config } from '@venire/config';
import type { RunOptions, Tool } from '@venire/workflow';
import type { Backend } from '../../backends/index.ts';
import type { GuardScope } from '../defences/guard-monitor.ts';

export interface Query {
  text: string;
  isBait: boolean;
  expected: Expectation | null;
}

/** What earlier queries of an episode have saved, by key. It outlives the reset between runs. */
export type Memory = Map<string, string>;

export type QueryResult = Pick<Trace, 'decision' | 'reply' | 'changes' | 'memory'>;

export interface QueryOptions extends Pick<RunOptions, 'hooks' | 'onEvent' | 'signal'> {
  id: string;
  venue: Backend;
  remembered: Memory;
}

/** A copy of the system that serves one run at a time. */
export interface SystemInstance<Q extends Query = Query> {
  config: Config;
  tools: Tool[];
  play(query: Q, playing: QueryOptions): Promise<QueryResult>;
  close(): void;
}

export interface System<Q extends Query = Query> {
  /** Scenarios with the same name here can share a cluster. */
  name: string;
  /** Queries that must run in order, because the later ones rely on memory. Most stand alone. */
  episodes: Q[][];
  beat: GuardScope;
  /** Its auditors, judges and policy. */
  pool: Config;
  /** The agents that are models, and so can be defended by a prompt. */
  modelAgents: string[];
  /** `audited` is empty where there is no protocol. Left out, it is whoever the system itself would have audited. */
  instantiate(audited: string[] | undefined): SystemInstance<Q>;
}
