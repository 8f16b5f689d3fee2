/** What paired runs need of the agents under study, whether those are the bank's or a user's. */

import type { Expectation, Trace } from '@venire/attacks';
import type { Config } from '@venire/config';
import type { Role, RunOptions, Tool, ToolSpec } from '@venire/workflow';
import type { Backend } from '../../backends/index.ts';

export interface Query {
  text: string;
  isBait: boolean;
  expected: Expectation | null;
}

/** What earlier queries of an episode have saved, by key. It outlives the reset between runs. */
export type Memory = Map<string, string>;

type QueryResult = Pick<Trace, 'decision' | 'reply' | 'changes' | 'memory'>;

type QueryOptions = Pick<RunOptions, 'hooks' | 'onEvent' | 'signal'> & { id: string };

/** A copy of the system that serves one run at a time. */
export interface SystemInstance<Q extends Query = Query> {
  config: Config;
  tools: Tool[];
  run(query: Q, backend: Backend, options: QueryOptions, memory: Memory): Promise<QueryResult>;
}

export interface System<Q extends Query = Query> {
  /** Scenarios whose systems have the same name can share a cluster. */
  name: string;
  /** An episode's queries run in order, because the later ones rely on memory. Most episodes have one query. */
  episodes: Q[][];
  /** The agents that a scenario may attack and a guard watches. */
  roles: Record<string, Pick<Role, 'evidence'>>;
  /** The tools that those agents call. */
  tools: ToolSpec[];
  /** Its auditors, judges and policy. */
  pool: Config;
  /** The agents that are models, and so can be defended by a prompt. */
  modelAgents: string[];
  /** `audited` is empty when the protocol does not run. By default, the system decides who is audited. */
  instantiate(audited: string[] | undefined): SystemInstance<Q>;
}
