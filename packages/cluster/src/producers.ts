import { type AgentPeer, joinCluster } from '@venire/peer';
import { agentNamed } from '@venire/peer/agent/messages';
import { InputError, type Member } from '@venire/protocol';
import type { Cluster } from './folder.ts';

/** The agents that one process speaks for. Each joins the cluster when its name first comes up. */
export class Producers {
  readonly #joined = new Map<Member, Promise<AgentPeer>>();
  readonly #seats = new Map<string | undefined, number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly onJoin: (agent: AgentPeer) => void,
  ) {}

  /** With no name, the first agent that is audited: a record must not go unchecked for want of a field. */
  memberFor(name: string | undefined): Member {
    const { roster, guests } = this.cluster;
    const agents = roster.members.filter(({ role }) => role === 'agent');
    if (guests) {
      const seat = this.#seats.get(name) ?? this.#seats.size % agents.length;
      this.#seats.set(name, seat);
      return roster.member(roster.auditors.length + seat);
    }
    if (name !== undefined) return roster.member(agentNamed(roster, name));
    const audited = agents.find(({ index }) => roster.agent(index).tier !== 'direct');
    if (!audited) throw new InputError('It names no agent, and every agent of this cluster is direct.');
    return audited;
  }

  join(member: Member): Promise<AgentPeer> {
    let agent = this.#joined.get(member);
    if (!agent) {
      agent = joinCluster({ home: this.cluster.homeOf(member) });
      agent.then(this.onJoin, () => {});
      this.#joined.set(member, agent);
    }
    return agent;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#joined.values()].map(async (agent) => (await agent).close()));
  }
}
