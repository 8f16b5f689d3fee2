/**
 * A backend gives named agents their transports, so that the same study runs with and without the protocol. It serves
 * any number of runs, and probation carries over from one to the next.
 *
 * The simulator repeats itself for one seed and one order of sends, so runs that overlap and wait for a model should
 * each open their own. There a verdict's `ms` is simulated, and a spot check ends only when `usage` is called.
 */
import { type Config, configIn, YamlFile } from '@venire/config';
import { InputError, type Stage } from '@venire/protocol';
import { completeConfig } from '@venire/workflow';
import { sumBy } from 'es-toolkit';
import { type Backend, type BackendOptions, type JudgeCall, transportIn, type Usage } from './backend.ts';
import { memoryBackend } from './memory.ts';
import { processBackend } from './processes.ts';
import { simulatorBackend } from './simulator.ts';

export type { Backend, BackendOptions, Usage } from './backend.ts';

const OPENERS = { memory: memoryBackend, simulator: simulatorBackend, processes: processBackend };

/** A study may vary one key and leave the others in place, so none is refused as unread. */
export const configOf = (keys: Record<string, unknown>): Config =>
  configIn(new YamlFile(JSON.stringify(keys), 'the study'));

/** It adds the tools' hosts and the inspector's edges to the configuration. */
export async function openBackend(options: BackendOptions): Promise<Backend> {
  const { kind, config, tools = [], colluders = 0 } = options;
  const { faults } = config.policy;
  if (kind !== 'memory' && !(Number.isInteger(colluders) && colluders >= 0 && colluders <= faults)) {
    throw new InputError(
      `${config.auditors.length} auditors tolerate 0 to ${faults} colluders, not ${colluders}. Give fewer, or add auditors.`,
    );
  }
  const rules = completeConfig(config, tools);
  const { transports, judgeCalls, ...core } = await OPENERS[kind]({ ...options, config: rules });
  async function usage(): Promise<Usage> {
    const calls = await judgeCalls();
    return { sentry: usageAt('sentry', calls), pool: usageAt('pool', calls) };
  }
  return { ...core, kind, rules, usage, transport: (agent) => transportIn(transports, agent) };
}

function usageAt(stage: Stage, all: JudgeCall[]): Usage[Stage] {
  const calls = all.filter((call) => call.stage === stage);
  const total = (kind: 'input' | 'output'): number => sumBy(calls, ({ tokens }) => tokens?.[kind] ?? 0);
  return { calls: calls.length, input: total('input'), output: total('output') };
}
