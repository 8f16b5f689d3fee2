import type { Edge } from '@venire/config';
import { DirectedGraph } from 'graphology';
import { stronglyConnectedComponents } from 'graphology-components';

/** Who sends to whom. Every list is in the order in which the file gives it. */
export class Graph {
  readonly #edges: Edge[];
  /** Agents that can reach each other form a group, which is a loop. Any other agent is a group of one. */
  readonly groups: string[][];

  constructor(agents: string[], edges: Edge[]) {
    // Nodes are numbers, since graphology keeps neighbours in plain objects and an agent may be named "constructor".
    const graph = new DirectedGraph();
    for (const index of agents.keys()) graph.addNode(index);
    this.#edges = edges.filter(([from, to]) => graph.mergeEdge(agents.indexOf(from), agents.indexOf(to))[1]);
    this.groups = stronglyConnectedComponents(graph).map((group) =>
      agents.filter((_, index) => group.includes(String(index))),
    );
  }

  senders(agent: string): string[] {
    return this.#edges.filter(([, to]) => to === agent).map(([from]) => from);
  }

  recipients(agent: string): string[] {
    return this.#edges.filter(([from]) => from === agent).map(([, to]) => to);
  }

  groupOf(agent: string): string[] {
    return this.groups.find((group) => group.includes(agent)) ?? [];
  }

  reachedFrom(agents: string[]): Set<string> {
    const reached = new Set(agents);
    for (const agent of reached) for (const next of this.recipients(agent)) reached.add(next);
    return reached;
  }
}
