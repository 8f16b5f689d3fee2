/** Ranks agents by how far their faults were measured to spread, rather than by their place in the graph. */

import { type Amplifier, amplifiersIn, readHarpLog } from '@venire/attacks';
import type { Config } from '@venire/config';
import { InputError } from '@venire/protocol';
import { table } from '../../terminal.ts';
import { section } from './figures.ts';

export interface RankedAgent extends Pick<Amplifier, 'agent'> {
  /** Null for a configured agent that the log never attacks alone. */
  amplification: number | null;
  fired: number;
  /** Whether to audit it, if as many are audited as now. Null where nothing is configured or measured. */
  audit: boolean | null;
}

export async function rankByAmplification(path: string, { agents }: Config): Promise<RankedAgent[]> {
  const { settings, study } = await readHarpLog(path);
  const all = amplifiersIn(settings, study);
  if (all.length === 0) {
    throw new InputError(
      `${path} holds no undefended attack on one agent alone. Run "venire lab harp --defence none" on such scenarios.`,
    );
  }
  if (agents.length === 0) return all.map((row) => ({ ...row, audit: null }));
  const measured = all.filter(({ agent }) => agents.some(({ name }) => name === agent));
  if (measured.length === 0) {
    const names = all.map(({ agent }) => agent).join(', ');
    throw new InputError(`${path} measures ${names}, and none of them is configured. Give their --config.`);
  }
  const isMeasured = ({ name }: { name: string }): boolean => measured.some(({ agent }) => agent === name);
  // An agent that was not measured keeps its tier, because a missing figure is no reason to stop auditing it.
  const budget = agents.filter((agent) => isMeasured(agent) && agent.tier !== 'direct').length;
  return [
    ...measured.map((row, rank) => ({ ...row, audit: rank < budget })),
    ...agents
      .filter((agent) => !isMeasured(agent))
      .map(({ name }) => ({ agent: name, amplification: null, fired: 0, audit: null })),
  ];
}

export function showAmplification(measured: RankedAgent[]): void {
  const rows = measured.map(({ agent, amplification, fired, audit }) => [
    agent,
    amplification?.toFixed(2) ?? 'not measured',
    fired,
    audit === null ? '' : audit ? 'yes' : 'no',
  ]);
  section('Agents, by measured amplification', table(['agent', 'amplification', 'attacks', 'audit'], rows));
}
