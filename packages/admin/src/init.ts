import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Config,
  DEFAULT_AGENT,
  judgingOf,
  LOOPBACK,
  type NodeSettings,
  picksPort,
  type YamlFile,
} from '@venire/config';
import { createJsonFile, makeClusterFolder } from '@venire/files';
import { createMemberDir } from '@venire/node';
import {
  assert,
  createGenesis,
  type GenesisSpec,
  InputError,
  messageOf,
  needsListener,
  openChain,
  toHex,
} from '@venire/protocol';
import { Cluster, FILES } from './folder.ts';
import { createGateway } from './gateway-dir.ts';
import { choosePorts } from './ports.ts';
import { planLocal } from './settings/local-plan.ts';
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
  const { file, operator, secrets } = await createGenesis(
    charterOf(config, guests ? guestSeats : 0),
    randomBytes,
  );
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
      const settings: NodeSettings = {
        version: 1,
        listen: addresses.get(self.name) ?? null,
        addresses: Object.fromEntries(addresses),
        judging: judgingOf(config, self.name),
      };
      createMemberDir({ dir: cluster.homeOf(self), roster, self, secrets: own, settings }, file);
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

function charterOf(config: Config, guestSeats: number): GenesisSpec {
  const { auditors, edges, policy } = config;
  const guests: GenesisSpec['agents'] = Array.from({ length: guestSeats }, (_, seat) => ({
    name: guestSeats === 1 ? DEFAULT_AGENT : `${DEFAULT_AGENT}-${seat + 1}`,
    ...{ tier: 'sentry', demands: 'direct', hosts: [], requester: false },
  }));
  return {
    auditors: auditors.map(({ name }) => name),
    agents: [...agentSpecOf(config), ...guests],
    edges,
    policy,
  };
}

export const agentSpecOf = ({ agents }: Config): GenesisSpec['agents'] =>
  agents.map(({ name, tier, demands, hosts, requester, allowedTools }) => ({
    ...{ name, tier, demands, hosts, requester },
    ...(allowedTools && { allowedTools }),
  }));
