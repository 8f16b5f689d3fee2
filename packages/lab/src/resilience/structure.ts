/** Classifies a topology by who can send to whom. The classes are Huang et al.'s, and the rule is ours. */
import type { Edge } from '@venire/config';
import { InputError } from '@venire/protocol';
import { DirectedGraph } from 'graphology';
import { connectedComponents } from 'graphology-components';

export type Structure = 'single' | 'linear' | 'flat' | 'hierarchical';

export function structureOf(agents: readonly string[], edges: readonly Edge[]): Structure {
  const graph = new DirectedGraph();
  for (const agent of agents) graph.mergeNode(agent);
  for (const [from, to] of edges) if (from !== to) graph.mergeEdge(from, to);

  const [[one] = [], [another] = []] = connectedComponents(graph);
  if (one === undefined) throw new InputError('There is no agent to classify. Name some, and their edges.');
  if (another !== undefined) {
    throw new InputError(`No edges join ${one} to ${another}, so they are not one system. Add an edge.`);
  }
  if (graph.order === 1) return 'single';

  const chain = chainOf(graph);
  if (chain) {
    const directions = [chain, chain.toReversed()].filter((order) => flowsAlong(graph, order)).length;
    if (directions > 0) return directions === 1 ? 'linear' : 'flat';
  }
  const degrees = graph.mapNodes((agent) => [graph.inDegree(agent), graph.outDegree(agent)]).flat();
  return new Set(degrees).size === 1 ? 'flat' : 'hierarchical';
}

/** Lists the agents from end to end, if they form one line. The graph must be connected. */
function chainOf(graph: DirectedGraph): string[] | undefined {
  const end = graph.findNode((agent) => graph.neighbors(agent).length === 1);
  if (end === undefined || graph.someNode((agent) => graph.neighbors(agent).length > 2)) return undefined;
  const chain = new Set([end]);
  for (const agent of chain) graph.forEachNeighbor(agent, (next) => chain.add(next));
  return [...chain];
}

const flowsAlong = (graph: DirectedGraph, order: string[]): boolean =>
  order.every((agent, index) => index === 0 || graph.hasEdge(order[index - 1], agent));
