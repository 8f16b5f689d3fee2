import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createJsonFile } from '@venire/peer/home/files';
import { createHome, type Settings } from '@venire/peer/home/home';
import { makeClusterFolder } from '@venire/peer/home/privacy';
import { needsListener } from '@venire/peer/network/links';
import { assert, type Charter, found, InputError, messageOf, openChain, toHex } from '@venire/protocol';
import { type Config, GUEST, judgingOf } from './config/resolve.ts';
import type { YamlFile } from './config/yaml-file.ts';
import { Cluster, FILES } from './folder.ts';
import { picksPort } from './gateway/config.ts';
import { createGateway } from './gateway/home.ts';
import { choosePorts, LOOPBACK } from './ports.ts';
import { planLocal } from './settings/local.ts';
import { sourceOf } from './settings/source.ts';

export interface InitOptions {
  /** With no agent configured, the roster gets this many agents that stand in for any name. */
  guestSeats?: number;
  /** The file that the configuration came from, which the cluster then follows. */
  source?: YamlFile;
}

export async function initCluster(
  dir: string,
  config: Config,
  { guestSeats = 1, source }: InitOptions = {},
): Promise<Cluster> {
  const present = Object.values(FILES).find((name) => existsSync(join(dir, name)));
  if (present) {
    throw new InputError(
      `${join(dir, present)} exists already, and keys are never overwritten. Choose another folder with --cluster, or move this one away.`,
    );
  }
  const guests = config.agents.length === 0;
  const { file, operator, secrets } = await found(charterOf(config, guests ? guestSeats : 0), randomBytes);
  const cluster = new Cluster(dir, await openChain(file, 'the new roster'), guests);
  const { roster } = cluster;

  const listeners = roster.members.filter(
    ({ role, index }) => role === 'auditor' || needsListener(roster, index),
  );
  const firstPort = await choosePorts(
    listeners.length + (picksPort(config.gateway) ? 1 : 0),
    config.firstPort,
  );
  const addresses = new Map(
    listeners.map(({ name }, index) => [name, `/ip4/${LOOPBACK}/tcp/${firstPort + index}`]),
  );

  try {
    makeClusterFolder(dir);
    createJsonFile(join(dir, FILES.operator), { version: 1, identity: toHex(operator) }, 0o600);
    for (const self of roster.members) {
      const own = secrets[self.index];
      assert(own, 'every member has keys');
      const settings: Settings = {
        version: 1,
        listen: addresses.get(self.name) ?? null,
        addresses: Object.fromEntries(addresses),
        judging: judgingOf(config, self.name),
      };
      createHome({ dir: cluster.homeOf(self), roster, self, secrets: own, settings }, file);
    }
    if (config.gateway) createGateway(cluster, config, firstPort + listeners.length);
    for (const update of planLocal(cluster, config).updates) update.write();
    createJsonFile(join(dir, FILES.cluster), {
      version: 1,
      guests,
      source: source ? sourceOf(dir, source) : null,
    });
    // Last, so that a folder with a roster is complete.
    createJsonFile(join(dir, FILES.roster), file);
  } catch (error) {
    throw new InputError(`Cannot write the cluster in ${dir}: ${messageOf(error)}`, { cause: error });
  }
  return cluster;
}

function charterOf(config: Config, guestSeats: number): Charter {
  const { auditors, edges, policy } = config;
  const guests: Charter['agents'] = Array.from({ length: guestSeats }, (_, seat) => ({
    name: guestSeats === 1 ? GUEST : `${GUEST}-${seat + 1}`,
    ...{ tier: 'sentry', demands: 'direct', hosts: [], requester: false },
  }));
  return {
    auditors: auditors.map(({ name }) => name),
    agents: [...agentTermsOf(config), ...guests],
    edges,
    policy,
  };
}

export const agentTermsOf = ({ agents }: Config): Charter['agents'] =>
  agents.map(({ name, tier, demands, hosts, requester, allowedTools }) => ({
    ...{ name, tier, demands, hosts, requester },
    ...(allowedTools && { allowedTools }),
  }));
