/** Readies a host that has learnt its first roster: its stopped peers, and its gateway. */

import {
  configSchema,
  DEFAULT_AGENT,
  gatewayFlaw,
  picksPort,
  resolveFor,
  type YamlFile,
} from '@venire/config';
import { adopt, isCandidate, tryLock } from '@venire/node';
import { InputError, type MembershipBundle, type RosterSpec } from '@venire/protocol';
import type { Cluster } from '../folder.ts';
import { createGateway } from '../gateway-dir.ts';
import { choosePorts } from '../ports.ts';

export const hasOnlyGuest = ({ agents }: RosterSpec): boolean =>
  agents.length === 1 && agents[0]?.name === DEFAULT_AGENT;

/** A peer that runs holds its own folder, and is given the edition over the network. */
export async function provisionHost(
  cluster: Cluster,
  edition: MembershipBundle,
  config: YamlFile,
): Promise<void> {
  const { locals } = cluster;
  for (const home of locals.map((member) => cluster.homeOf(member)).filter(isCandidate)) {
    const unlock = tryLock(home);
    if (unlock) await adopt(home, edition).finally(unlock);
  }

  const resolved = resolveFor(config.parse(configSchema), config.dir, []);
  const { gateway } = resolved;
  // A gateway signs for agents, so it belongs where their keys are.
  if (!gateway || cluster.gateway || !locals.some(({ role }) => role === 'agent')) return;
  const { policy } = cluster.roster;
  const flaw = gatewayFlaw(policy, gateway);
  if (flaw)
    throw new InputError(
      `${config.path} has a gateway, but ${flaw}. Take the gateway out, or have the operator change the roster.`,
    );
  createGateway(cluster, { ...resolved, policy }, picksPort(gateway) ? await choosePorts(1) : 0);
}
