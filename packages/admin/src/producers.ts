import { existsSync } from 'node:fs';
import { DEFAULT_AGENT } from '@venire/config';
import { agentNamed } from '@venire/node';
import { InputError } from '@venire/protocol';
import type { Cluster } from './folder.ts';

/** Gives a function that says which of the cluster's agents sends a record that names this agent, or none. */
export function producerChooser(cluster: Cluster): (name: string | undefined) => string {
  const { roster, chain, hasDefaultAgents } = cluster;
  const names = roster.spec.agents.map(({ name }) => name);
  // A cluster that declared no agents has default ones, which take the records' names in turn.
  const defaults = hasDefaultAgents
    ? names.filter((name) => name === DEFAULT_AGENT || chain.at(0).named(name))
    : [];
  const assigned = new Map<string | undefined, string>();

  return (name) => {
    if (name !== undefined && names.includes(name) && !defaults.includes(name)) return name;
    const standIn = assigned.get(name) ?? defaults[assigned.size % defaults.length];
    if (standIn !== undefined) {
      assigned.set(name, standIn);
      return standIn;
    }
    if (name !== undefined) return roster.member(agentNamed(roster, name)).name;
    // A record must not go unchecked because it names no agent.
    const audited = roster.spec.agents.filter(({ tier }) => tier !== 'direct');
    const first = audited.find((agent) => existsSync(cluster.homeOf(agent))) ?? audited[0];
    if (!first) throw new InputError('It names no agent, and every agent of this cluster is direct.');
    return first.name;
  };
}
