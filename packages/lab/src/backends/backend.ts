import type { Launcher } from '@venire/admin';
import type { Config } from '@venire/config';
import type { Judges } from '@venire/node';
import { InputError, type Opinion, type Stage } from '@venire/protocol';
import type { RunEnvironment, Tokens, Tool, Transport } from '@venire/workflow';

export const BACKEND_KINDS = ['memory', 'simulator', 'processes'] as const;
export type BackendKind = (typeof BACKEND_KINDS)[number];

export interface BackendOptions {
  kind: BackendKind;
  /** Agents, edges, tiers, auditors, sentries, judges and policy. `configOf` makes one. */
  config: Config;
  /** Each runs at its `host`, which must be one of the agents. */
  tools?: Tool[];
  /** So many auditors, from 0 to f, pass everything. */
  colluders?: number;
  /** Fixes the simulator's keys, draws and delays. */
  seed?: number | string;
  /** In the simulator, every honest auditor's judges in place of the configured ones. */
  judges?: Judges;
  /** Needed for `processes`. */
  machine?: {
    /** The arguments to Node.js that run `venire node` on a folder. */
    launch: Launcher;
    /** Takes what must run if this process is told to end. */
    onShutdown(cleanUp: () => Promise<void>): void;
  };
}

/** What the honest auditors' judges have been asked. */
export type Usage = Record<Stage, Tokens & { calls: number }>;

export interface Backend extends RunEnvironment {
  kind: BackendKind;
  /** Since it opened. In the simulator it first lets every spot check and vote end, so each has then had its effect. */
  usage(): Promise<Usage>;
  close(): Promise<void>;
}

export const noUsage = (): Usage => ({
  sentry: { calls: 0, input: 0, output: 0 },
  pool: { calls: 0, input: 0, output: 0 },
});

export function count(usage: Usage, stage: Stage, { tokens }: Pick<Opinion, 'tokens'>): void {
  usage[stage].calls++;
  usage[stage].input += tokens?.input ?? 0;
  usage[stage].output += tokens?.output ?? 0;
}

export function postIn<P extends Transport>(posts: Map<string, P>, agent: string): P {
  const post = posts.get(agent);
  if (!post) throw new InputError(`"${agent}" is not one of the agents: ${[...posts.keys()].join(', ')}.`);
  return post;
}
