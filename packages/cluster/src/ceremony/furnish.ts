/** Readies a host that has learnt its first roster: its stopped peers, and its gateway. */
import { adopt } from '@venire/peer/home/adopt';
import { tryLock } from '@venire/peer/home/lock';
import { isCandidate } from '@venire/peer/home/site';
import { type Edition, InputError, type Terms } from '@venire/protocol';
import { configSchema } from '../config/schema.ts';
import type { YamlFile } from '../config/yaml-file.ts';
import type { Cluster } from '../folder.ts';
import { picksPort } from '../gateway/config.ts';
import { createGateway } from '../gateway/home.ts';
import { GUEST } from '../init.ts';
import { choosePorts } from '../ports.ts';

export const hasOnlyGuest = ({ agents }: Terms): boolean => agents.length === 1 && agents[0]?.name === GUEST;

/** A peer that runs holds its own folder, and is given the edition over the network. */
export async function furnish(cluster: Cluster, edition: Edition, config: YamlFile): Promise<void> {
  const { locals } = cluster;
  for (const home of locals.map((member) => cluster.homeOf(member)).filter(isCandidate)) {
    const unlock = tryLock(home);
    if (unlock) await adopt(home, edition).finally(unlock);
  }

  const { gateway, policy } = config.parse(configSchema);
  // A gateway signs for agents, so it belongs where their keys are.
  if (!gateway || cluster.gateway || !locals.some(({ role }) => role === 'agent')) return;
  const flaw = gatewayFlaw(cluster.roster.terms, gateway.upstream !== undefined);
  if (flaw)
    throw new InputError(
      `${config.path} has a gateway, but ${flaw}. Take the gateway out, or have the operator change the roster.`,
    );
  createGateway(cluster, gateway, policy.retries, picksPort(gateway) ? await choosePorts(1) : 0);
}

function gatewayFlaw({ policy }: Terms, hasUpstream: boolean): string | undefined {
  if (policy.onReject === 'correct')
    return 'the roster\'s onReject is "correct", which needs a declared workflow';
  return hasUpstream && policy.attestedEvidence
    ? 'the roster demands receipts, and a conversation carries none'
    : undefined;
}
