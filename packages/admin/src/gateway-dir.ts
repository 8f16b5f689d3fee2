/** The gateway's folder: its settings, and a key for each agent. */

import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Address,
  addressOf,
  type Config,
  GATEWAY,
  type GatewayConfig,
  gatewayProblems,
  gatewaySchema,
  LOOPBACK,
  MAX_RETRIES,
  suggestion,
  writeAddress,
} from '@venire/config';
import { createJsonFile, makePrivate, readJsonFile, replaceJsonFile } from '@venire/files';
import { apiKeyOf, type Environment } from '@venire/models';
import { assert, InputError } from '@venire/protocol';
import { z } from 'zod';
import { type Cluster, namesOf, type Service } from './folder.ts';
import { choosePorts } from './ports.ts';

const settingsSchema = z.strictObject({
  version: z.literal(1),
  ...gatewaySchema.shape,
  retries: z.int().min(0).max(MAX_RETRIES),
});

const keysSchema = z.strictObject({ version: z.literal(1), keys: z.record(z.string(), z.string().min(16)) });

export type GatewaySettings = z.output<typeof settingsSchema>;

export const gatewaySettingsPath = (home: string): string => join(home, 'gateway.json');
const keysPath = (home: string): string => join(home, 'keys.json');

export const isGatewayHome = (dir: string): boolean => existsSync(gatewaySettingsPath(dir));

export const readGatewaySettings = (home: string): GatewaySettings =>
  readJsonFile(gatewaySettingsPath(home), settingsSchema);

export const readGatewayKeys = (home: string): Map<string, string> =>
  new Map(Object.entries(readJsonFile(keysPath(home), keysSchema).keys));

/** Reads the keys again whenever their file changes, so that a running gateway follows the roster. */
export function followGatewayKeys(home: string): { get(agent: string): string | undefined } {
  let read: { stamp: string; keys: Map<string, string> } | undefined;
  return {
    get(agent) {
      const { ino, mtimeMs } = statSync(keysPath(home));
      const stamp = `${ino} ${mtimeMs}`;
      if (read?.stamp !== stamp) read = { stamp, keys: readGatewayKeys(home) };
      return read.keys.get(agent);
    },
  };
}

export function listenerOf({ listen }: GatewayConfig): Address {
  const address = addressOf(listen);
  assert(address, 'the schema has checked the address');
  return address;
}

export const picksPort = ({ gateway }: Config): boolean => addressOf(gateway?.listen ?? '')?.port === 0;

export function upstreamKeyOf(
  { upstream }: GatewayConfig,
  keys: Map<string, string>,
  env: Environment,
): string | undefined {
  const key = upstream && apiKeyOf({ ...upstream, model: "the gateway's upstream" }, env);
  if (key && [...keys.values()].includes(key)) {
    throw new InputError(
      `${upstream.apiKeyEnv} holds an agent's key from "venire env". Export the upstream's own key.`,
    );
  }
  return key;
}

const newKey = (): string => `venire-${randomBytes(32).toString('base64url')}`;

/** Port 0 is replaced by `freePort`, so that the gateway's address is the same after a restart. */
export function gatewaySettingsOf({ gateway, policy, retries }: Config, freePort: number): GatewaySettings {
  assert(gateway, 'the configuration has a gateway');
  const { host, port } = listenerOf(gateway);
  const listen = writeAddress({ host, port: port || freePort });
  return { version: 1, ...gateway, listen, retries: policy.onReject === 'retry' ? retries : 0 };
}

/** A gateway signs for agents, so it belongs on a machine that has their keys. */
export const hasLocalAgents = ({ locals }: Cluster): boolean => locals.some(({ role }) => role === 'agent');

/** `config` has the policy of the roster. `source` is what the error calls the configuration. */
export function checkGatewayPolicy({ policy, gateway }: Config, source = 'The configuration'): void {
  const [problem] = gatewayProblems(policy, gateway);
  if (!problem) return;
  throw new InputError(
    `${source} has a gateway, but the roster's ${problem.path.join('.')} rules it out: ${problem.message} Take the gateway out, or have the operator change the roster.`,
  );
}

export async function createGateway(cluster: Cluster, config: Config, freePort?: number): Promise<Service> {
  const home = join(cluster.dir, GATEWAY);
  const keys = cluster.roster.spec.agents.map(({ name }) => [name, newKey()]);
  const port = freePort ?? (picksPort(config) ? await choosePorts(1) : 0);
  mkdirSync(home, { mode: 0o700 });
  makePrivate(home);
  createJsonFile(keysPath(home), { version: 1, keys: Object.fromEntries(keys) }, 0o600);
  createJsonFile(gatewaySettingsPath(home), gatewaySettingsOf(config, port));
  return { name: GATEWAY, home };
}

/** Gives each of the roster's agents a key, and deletes the keys of agents that have left. */
export function syncGatewayKeys({ gateway, roster }: Cluster): void {
  if (!gateway) return;
  const held = readGatewayKeys(gateway.home);
  const names = namesOf(roster.spec.agents);
  if (names.length === held.size && names.every((name) => held.has(name))) return;
  writeKeys(gateway.home, new Map(names.map((name) => [name, held.get(name) ?? newKey()])));
}

/** For an agent behind the gateway, this key is the only secret that could have leaked. */
export function withdrawGatewayKey({ gateway }: Cluster, agent: string): void {
  if (!gateway) return;
  const keys = readGatewayKeys(gateway.home);
  if (keys.delete(agent)) writeKeys(gateway.home, keys);
}

const writeKeys = (home: string, keys: Map<string, string>): void =>
  replaceJsonFile(keysPath(home), { version: 1, keys: Object.fromEntries(keys) }, 0o600);

export function originOf(settings: GatewayConfig): string {
  const { host, port } = listenerOf(settings);
  const reachable = host.replace(/^0\.0\.0\.0$/, LOOPBACK).replace(/^::$/, '::1');
  return `http://${writeAddress({ host: reachable, port })}`;
}

/** What an agent's OpenAI client needs. */
export function accessOf({ dir, gateway }: Cluster, agent: string): { baseUrl: string; apiKey: string } {
  if (!gateway) {
    throw new InputError(
      `The cluster in ${dir} has no gateway. Add one to venire.yaml, and run "venire apply".`,
    );
  }
  const keys = readGatewayKeys(gateway.home);
  const apiKey = keys.get(agent);
  if (!apiKey)
    throw new InputError(`The gateway has no agent "${agent}".${suggestion(agent, [...keys.keys()])}`);
  return { baseUrl: `${originOf(readGatewaySettings(gateway.home))}/agents/${agent}/v1`, apiKey };
}
