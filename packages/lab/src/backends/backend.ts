import type { Launcher } from '@venire/admin';
import type { Config } from '@venire/config';
import type { Judges, ToolHandler } from '@venire/node';
import { InputError, type Ledger, type Opinion, type Stage } from '@venire/protocol';
import type { Wrap } from '@venire/sim';
import { hostTools, type RunEnvironment, type Tokens, type Tool, type Transport } from '@venire/workflow';

export interface Machine {
  /** The arguments to Node.js that run an auditor on a folder. */
  launch: Launcher;
  /** Takes what must run if this process is told to end. */
  onShutdown(cleanUp: () => Promise<void>): void;
  /** Makes the wrapper of an agent that is compromised. */
  wrapAgent?(name: string, home: string): Promise<Wrap | undefined>;
}

export interface BackendOptions {
  /**
   * `memory` delivers whatever is sent along an edge, with no protocol. `simulator` runs the real cores and judges on
   * a simulated network with stand-in signatures. `processes` runs real peers, with a process for each auditor.
   */
  kind: 'memory' | 'simulator' | 'processes';
  /** Agents, edges, tiers, auditors, sentries, judges and policy. `configOf` makes one. */
  config: Config;
  /** Each runs at its `host`, which must be one of the agents. */
  tools?: Tool[];
  /** This many auditors, from 0 to f, pass everything. They never dissent, so they lower a study's false blocks. */
  colluders?: number;
  /** Fixes the simulator's keys, draws and delays. */
  seed?: number | string;
  /** In the simulator, every honest auditor's judges in place of the configured ones. */
  judges?: Judges;
  /** Needed for `processes`. */
  machine?: Machine;
}

/** The calls that the honest auditors' judges have answered, and their tokens. */
export type Usage = Record<Stage, Tokens & { calls: number }>;

export interface Backend extends RunEnvironment, Pick<BackendOptions, 'kind'> {
  /** They are in roster order. */
  auditorLedgers: Ledger[];
  /** The usage since it opened. The simulator first lets every spot check and vote end. */
  usage(): Promise<Usage>;
  close(): Promise<void>;
}

export type JudgeCall = Pick<Opinion, 'tokens'> & { stage: Stage };

/** The part of a backend that depends on its kind. */
export interface BackendCore extends Pick<Backend, 'auditorLedgers' | 'close'> {
  transports: Map<string, Transport>;
  judgeCalls(): Promise<JudgeCall[]>;
}

export function transportIn<T>(transports: Map<string, T>, agent: string): T {
  const transport = transports.get(agent);
  if (transport) return transport;
  throw new InputError(`"${agent}" is not one of the agents: ${[...transports.keys()].join(', ')}.`);
}

/** Answers the calls to the tools that one agent hosts. */
export function toolsAt(host: string, options: BackendOptions, all: Map<string, Transport>): ToolHandler {
  const hosted = options.tools?.filter((tool) => tool.host === host) ?? [];
  return hostTools(hosted, () => transportIn(all, host));
}
