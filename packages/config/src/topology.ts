/** Which agents to audit: those with the most influence on the rest (Wang et al., MAS-Shield). The measure is ours. */
import { DirectedGraph } from 'graphology';
import { betweenness, closeness } from 'graphology-metrics/centrality/index.js';

export type Edge = [from: string, to: string];

/** Each measure runs from 0 to 1, and `influence` is their mean. */
export interface Influence {
  agent: string;
  degree: number;
  betweenness: number;
  closeness: number;
  reach: number;
  influence: number;
}

const reversed = ([from, to]: Edge): Edge => [to, from];

function graphOf(agents: string[], edges: Edge[]): DirectedGraph {
  const graph = new DirectedGraph();
  for (const agent of agents) graph.addNode(agent);
  for (const [from, to] of edges) graph.mergeEdge(from, to);
  return graph;
}

function downstreamOf(graph: DirectedGraph, agent: string): number {
  const reached = new Set([agent]);
  for (const node of reached) graph.forEachOutNeighbor(node, (next) => reached.add(next));
  return reached.size - 1;
}

/** Sorts the most influential first. Agents with equal influence keep their order. */
export function influenceOf(agents: string[], edges: Edge[]): Influence[] {
  if (agents.length === 0) return [];
  const graph = graphOf(agents, edges);
  const others = Math.max(1, agents.length - 1);
  const between = betweenness(graph, { getEdgeWeight: null });
  // graphology measures the distance to a node. Influence is the distance from it, so the edges are turned round.
  const close = closeness(graphOf(agents, edges.map(reversed)), { wassermanFaust: true });
  return agents
    .map((agent) => {
      const measures = {
        degree: graph.degree(agent) / (2 * others),
        betweenness: between[agent] ?? 0,
        closeness: close[agent] ?? 0,
        reach: downstreamOf(graph, agent) / others,
      };
      return { agent, ...measures, influence: Object.values(measures).reduce((sum, one) => sum + one) / 4 };
    })
    .sort((a, b) => b.influence - a.influence);
}

/** The given share of the agents, rounded up. */
export function criticalAgents(ranking: Influence[], share: number): Set<string> {
  // 0.28 * 25 is a little over 7 in floating point.
  const count = Math.ceil(share * ranking.length - 1e-9);
  return new Set(ranking.slice(0, Math.max(0, count)).map(({ agent }) => agent));
}
