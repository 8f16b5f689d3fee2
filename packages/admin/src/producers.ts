import { existsSync } from 'node:fs';
import { DEFAULT_AGENT } from '@venire/config';
import { type AgentPeer, agentNamed, joinCluster } from '@venire/node';
import { InputError } from '@venire/protocol';
import type { Cluster } from './folder.ts';

/** The agents that one process speaks for. Each joins the cluster when its name first comes up. */
export class Producers {
  readonly #joined = new Map<string, Promise<AgentPeer>>();
  readonly #seats = new Map<string | undefined, string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly onJoin: (agent: AgentPeer) => void,
  ) {}

  /** With no name, the first agent that is audited: a record must not go unchecked for want of a field. */
  agentFor(name: string | undefined): string {
    const { roster, chain, hasDefaultAgents } = this.cluster;
    const { agents } = roster.terms;
    const seats = hasDefaultAgents
      ? agents.filter((seat) => seat.name === DEFAULT_AGENT || chain.at(0).named(seat.name))
      : [];
    const isAdded = agents.some((agent) => agent.name === name) && !seats.some((seat) => seat.name === name);
    const seat = isAdded
      ? undefined
      : (this.#seats.get(name) ?? seats[this.#seats.size % seats.length]?.name);
    if (seat !== undefined) {
      this.#seats.set(name, seat);
      return seat;
    }
    if (name !== undefined) return roster.member(agentNamed(roster, name)).name;
    const audited = agents.filter(({ tier }) => tier !== 'direct');
    const first = audited.find((agent) => existsSync(this.cluster.homeOf(agent))) ?? audited[0];
    if (!first) throw new InputError('It names no agent, and every agent of this cluster is direct.');
    return first.name;
  }

  /** By name, since a member's place may change with the roster while it is joined. */
  join(name: string): Promise<AgentPeer> {
    let agent = this.#joined.get(name);
    if (!agent) {
      agent = joinCluster({ home: this.cluster.homeOf({ name }) });
      agent.then(this.onJoin, () => {});
      this.#joined.set(name, agent);
    }
    return agent;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#joined.values()].map(async (agent) => (await agent).close()));
  }
}
