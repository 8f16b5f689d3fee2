/** How the settings of each folder on this machine differ from the file's, and the writes that would end that. */
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { multiaddr } from '@multiformats/multiaddr';
import {
  type Address,
  addressOf,
  type Config,
  entryOf,
  gatewayFlaw,
  type HostConfig,
  type Judging,
  judgingOf,
  type Maintenance,
  type NodeSettings,
  readSettings,
  settingsPath,
  storedMaintenance,
  storeMaintenance,
  writeAddress,
} from '@venire/config';
import { replaceJsonFile } from '@venire/files';
import { forbiddenBy, type JudgeConfig } from '@venire/judges';
import { InputError } from '@venire/protocol';
import { isFields } from '@venire/records';
import { Cluster, type Folder, type Service, unlessDamaged } from '../folder.ts';
import {
  type GatewaySettings,
  gatewaySettingsOf,
  listenerOf,
  readGatewaySettings,
  writeGatewaySettings,
} from '../gateway-dir.ts';
import { Addresses } from './addresses.ts';
import { type SettingsDir, settingsDirsIn } from './settings-dirs.ts';

/** Peers that dial each other cannot move one at a time, so an address needs a full restart. */
export type Effect = 'at-once' | 'rolling-restart' | 'full-restart' | 'new-epoch';

export interface Difference {
  key: string;
  from: unknown;
  to: unknown;
  effect: Effect;
}

export interface Update extends Service {
  kind: SettingsDir['kind'] | 'gateway';
  differences: Difference[];
  /** The ports that it has, and those that it would have. */
  ports: { held: Address[]; wanted: Address[] };
  judging?: Judging;
  gateway?: GatewaySettings;
  write(): void;
}

export interface LocalPlan {
  updates: Update[];
  /** The gateway's folder is to be made, or put away. */
  gateway?: 'add' | 'remove';
}

/** `firstPort` is given only if it has changed. */
export function planLocal(folder: Folder, config: Config, firstPort?: number): LocalPlan {
  const addresses = new Addresses(folder, config.host, firstPort);
  const [holders, { services }] = [settingsDirsIn(folder), folder];
  // A damaged folder is for its own peer, and for `doctor`, to report.
  const updates = holders.flatMap((holder) => {
    const held = unlessDamaged(() => ({
      settings: readSettings(holder.home),
      upkeep: storedMaintenance(holder.home),
    }));
    return held
      ? peerUpdate(
          holder,
          held.settings,
          held.upkeep,
          maintenanceOf(services, config.host, holder),
          config,
          addresses,
        )
      : [];
  });
  const plan: LocalPlan = { updates };
  const { gateway } = folder;
  // A gateway signs for agents, so it belongs where their keys are.
  const belongs =
    gateway || (folder instanceof Cluster && folder.locals.some(({ role }) => role === 'agent'));
  const flaw = config.gateway && belongs && gatewayFlaw(config.policy, config.gateway);
  if (flaw)
    throw new InputError(
      `The configuration has a gateway, but ${flaw}. Take the gateway out, or have the operator change the roster.`,
    );
  if (gateway && config.gateway)
    updates.push(...(unlessDamaged(() => [gatewayUpdate(folder, gateway, config)]) ?? []));
  else if (gateway) plan.gateway = 'remove';
  else if (config.gateway && belongs) plan.gateway = 'add';
  return { ...plan, updates: updates.filter(({ differences }) => differences.length > 0) };
}

/** `monitor` at the top of the file is the first of a row of ports: the auditors' in order, and then the gateway's. */
export function maintenanceOf(
  services: Service[],
  host: HostConfig,
  { name, kind }: Pick<Update, 'name' | 'kind'>,
): Maintenance {
  const own = entryOf(host.peers, name);
  const [first, offset] = [
    addressOf(host.monitor ?? ''),
    services.findIndex((service) => service.name === name),
  ];
  if (first && first.port + services.length > 65_536)
    throw new InputError(
      `monitor is "${host.monitor}". Give the first of ${services.length} ports in a row.`,
    );
  const inRow = first && offset >= 0 ? writeAddress({ ...first, port: first.port + offset }) : undefined;
  const runs = kind !== 'viewer' && kind !== 'removed';
  return {
    monitor: runs ? monitorIn(own?.monitor ?? inRow) : undefined,
    keepBodies: kind === 'gateway' || kind === 'viewer' ? undefined : (own?.keepBodies ?? host.keepBodies),
    drain: runs ? (own?.drain ?? host.drain) : undefined,
  };
}

/** In one spelling, and nothing for "off". */
export function monitorIn(text: string | undefined): string | undefined {
  const address = addressOf(text ?? '');
  return address && writeAddress(address);
}

function peerUpdate(
  holder: SettingsDir,
  held: NodeSettings,
  heldUpkeep: Maintenance,
  upkeep: Maintenance,
  config: Config,
  addresses: Addresses,
): Update {
  const { name, home, kind } = holder;
  const wanted: NodeSettings = { ...held };
  if (kind !== 'removed') wanted.addresses = addresses.bookOf(name, held.addresses);
  if (kind === 'auditor' || kind === 'agent') wanted.listen = addresses.listenerOf(name);
  if (kind === 'auditor') wanted.judging = judgingOf(config, name);
  const network = ({ listen, addresses: book }: NodeSettings): object => ({
    listen,
    addresses: addresses.reachedBy(book),
  });
  return {
    ...holder,
    differences: [
      ...compare(judgingIn(held), judgingIn(wanted), 'rolling-restart'),
      ...compare(network(held), network(wanted), kind === 'viewer' ? 'at-once' : 'full-restart'),
      ...compareMaintenance(heldUpkeep, upkeep).filter(
        ({ key }) => kind !== 'removed' || key === 'keepBodies',
      ),
    ],
    ports: { held: portsOf(held, heldUpkeep), wanted: portsOf(wanted, upkeep) },
    judging: kind === 'auditor' ? wanted.judging : undefined,
    write() {
      replaceJsonFile(settingsPath(home), wanted);
      storeMaintenance(home, upkeep);
    },
  };
}

function gatewayUpdate(folder: Folder, service: Service, config: Config): Update {
  const { home } = service;
  const [held, heldUpkeep] = [readGatewaySettings(home), storedMaintenance(home)];
  const wanted = gatewaySettingsOf(config, listenerOf(held).port);
  const upkeep = maintenanceOf(folder.services, config.host, { ...service, kind: 'gateway' });
  return {
    ...service,
    kind: 'gateway',
    differences: [
      ...compare({ ...held, listen: writeAddress(listenerOf(held)) }, wanted, 'rolling-restart'),
      ...compareMaintenance({ ...heldUpkeep, keepBodies: undefined }, upkeep),
    ],
    ports: {
      held: [listenerOf(held), ...monitorOf(heldUpkeep)],
      wanted: [listenerOf(wanted), ...monitorOf(upkeep)],
    },
    gateway: wanted,
    write() {
      writeGatewaySettings(home, wanted);
      storeMaintenance(home, upkeep);
    },
  };
}

/** Under the file's own names. A module is the same only if it is the same file. */
function judgingIn({ judging }: NodeSettings): object {
  if (!judging) return {};
  const { sentry, pool, concurrency, baseDir, agents, forbid = [] } = judging;
  const placed = (chain: JudgeConfig[]): JudgeConfig[] =>
    chain.map((judge) => (judge.use === 'module' ? { ...judge, path: resolve(baseDir, judge.path) } : judge));
  const phrases = [...new Set([...forbid, ...forbiddenBy([...sentry, ...pool])])].sort();
  return { judges: { sentry: placed(sentry), pool: placed(pool), concurrency }, forbid: phrases, agents };
}

function compareMaintenance(held: Maintenance, wanted: Maintenance): Difference[] {
  return [
    ...compare({ keepBodies: held.keepBodies }, { keepBodies: wanted.keepBodies }, 'at-once'),
    ...compare(
      { monitor: monitorIn(held.monitor), drain: held.drain },
      { monitor: wanted.monitor, drain: wanted.drain },
      'rolling-restart',
    ),
  ];
}

const compare = (from: object, to: object, effect: Effect): Difference[] =>
  changedLeaves(from, to).map(({ path, ...values }) => ({ key: path.join('.'), ...values, effect }));

/** A list counts as one value. */
export function changedLeaves(
  from: unknown,
  to: unknown,
  path: string[] = [],
): { path: string[]; from: unknown; to: unknown }[] {
  const [old, now] = [from ?? {}, to ?? {}];
  if (!isFields(old) || !isFields(now)) return isDeepStrictEqual(from, to) ? [] : [{ path, from, to }];
  return [...new Set([...Object.keys(old), ...Object.keys(now)])].flatMap((key) =>
    changedLeaves(entryOf(old, key), entryOf(now, key), [...path, key]),
  );
}

const monitorOf = ({ monitor = '' }: Maintenance): Address[] => [addressOf(monitor) ?? []].flat();

function portsOf({ listen }: NodeSettings, upkeep: Maintenance): Address[] {
  const [host, tcp] = listen ? multiaddr(listen).getComponents() : [];
  return [
    ...(host?.value && tcp?.value ? [{ host: host.value, port: Number(tcp.value) }] : []),
    ...monitorOf(upkeep),
  ];
}
