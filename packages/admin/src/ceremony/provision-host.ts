/** Prepares a host that has received its first roster: its stopped peers, and its gateway. */
import { configSchema, DEFAULT_AGENT, resolveFor, type YamlFile } from '@venire/config';
import { isCandidate } from '@venire/node';
import type { MembershipBundle, RosterSpec } from '@venire/protocol';
import type { Cluster } from '../folder.ts';
import { checkGatewayPolicy, createGateway, hasLocalAgents } from '../gateway-dir.ts';
import { adoptIfStopped } from '../roster/local-peers.ts';

export const listsAgents = (file: YamlFile): boolean =>
  Object.keys(file.parse(configSchema).agents).length > 0;

export const usesDefaultAgent = ({ agents }: RosterSpec): boolean =>
  agents.length === 1 && agents[0]?.name === DEFAULT_AGENT;

export async function provisionHost(
  cluster: Cluster,
  bundle: MembershipBundle,
  file: YamlFile,
): Promise<void> {
  for (const home of cluster.locals.map((member) => cluster.homeOf(member)).filter(isCandidate))
    await adoptIfStopped(home, bundle);

  const config = { ...resolveFor(file, []), policy: cluster.roster.policy };
  if (!config.gateway || cluster.gateway || !hasLocalAgents(cluster)) return;
  checkGatewayPolicy(config, file.path);
  await createGateway(cluster, config);
}
