import type { Config, Edge } from '@venire/config';
import { InputError } from '@venire/protocol';
import type { ToolSpec } from './tools.ts';

/**
 * Adds what tools and corrections need of a roster. A host lists its tools, and demands the pool if one has side
 * effects. The inspector gets an edge to every recipient. None of this counts towards an agent's influence.
 */
export function completeConfig(config: Config, tools: ToolSpec[]): Config {
  const names = config.agents.map(({ name }) => name);
  const unhosted = tools.find(({ host }) => !names.includes(host));
  if (unhosted) throw new InputError(`"${unhosted.host}" hosts ${unhosted.name}, and is not an agent.`);
  const agents = config.agents.map((agent) => {
    const own = tools.filter(({ host }) => host === agent.name);
    const hosts = [...new Set([...agent.hosts, ...own.map(({ name }) => name)])];
    return { ...agent, hosts, demands: own.some(({ sideEffects }) => sideEffects) ? 'pool' : agent.demands };
  });
  const { inspector, policy, edges } = config;
  if (policy.onReject !== 'correct') return { ...config, agents };
  if (!inspector) throw new InputError('"onReject: correct" needs an agent to be named as policy.inspector.');
  const recipients = new Set(edges.map(([, to]) => to));
  for (const [from, to] of edges) if (from === inspector) recipients.delete(to);
  for (const { host, sideEffects } of tools) if (sideEffects) recipients.delete(host);
  recipients.delete(inspector);
  return { ...config, agents, edges: [...edges, ...[...recipients].map((to): Edge => [inspector, to])] };
}
