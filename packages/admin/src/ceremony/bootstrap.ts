/** Founds a cluster from cards: a ceremony, the first roster, and its hand-out. */
import { existsSync } from 'node:fs';
import { configSchema, DEFAULT_AGENT, type YamlFile } from '@venire/config';
import { type Dialer, openDialer, rosterPath } from '@venire/node';
import {
  ed25519Signer,
  fromHex,
  InputError,
  type MembershipBundle,
  quorum,
  rosterId,
  signDirectory,
  signRoster,
} from '@venire/protocol';
import { updateRecord } from '../cluster-record.ts';
import { type Cluster, openCluster } from '../folder.ts';
import { storeBundle } from '../membership-bundle.ts';
import type { WaitOptions } from '../wait.ts';
import { type Card, type CardWithPath, makeCard } from './card.ts';
import { generatePoolKey } from './generate.ts';
import { checkCards, configFor, draftRosterSpec } from './genesis-spec.ts';
import { handOut } from './hand-out.ts';
import { operatorKeyOf, readOperator } from './operator.ts';
import { hasOnlyGuest, provisionHost } from './provision-host.ts';
import { auditorsOf } from './rounds/dkg-result.ts';

export interface BootstrapOptions extends WaitOptions {
  clusterDir: string;
  cards: CardWithPath[];
  config: YamlFile;
}

/** If the roster is stored already, this only finishes handing it out. */
export async function bootstrapCluster(options: BootstrapOptions): Promise<Cluster> {
  const { clusterDir, cards, config, onNews } = options;
  const operator = readOperator(clusterDir);
  checkCards(cards, operatorKeyOf(operator));
  const dialer = await openDialer(operator);
  try {
    const stored = existsSync(rosterPath(clusterDir));
    if (!stored) await holdCeremony(options, operator, dialer);
    const cluster = await openCluster(clusterDir);
    const edition = editionFrom(cluster, cards);
    if (stored) onNews?.('The roster was made already, so it is only handed out.');
    await provisionHost(cluster, edition, config);
    await handOut(dialer, edition, options);
    return cluster;
  } finally {
    await dialer.close();
  }
}

async function holdCeremony(options: BootstrapOptions, operator: Uint8Array, dialer: Dialer): Promise<void> {
  const { clusterDir, config } = options;
  const operatorKey = operatorKeyOf(operator);
  const cards: Card[] = [...options.cards];
  // A roster with no agent could audit nothing, so this host gets one, as it would from `init`.
  if (configFor(config, cards).agents.length === 0)
    cards.push(makeCard(clusterDir, { name: DEFAULT_AGENT, role: 'agent', operator: operatorKey }));
  const configured = configFor(config, cards);
  const draft = await draftRosterSpec(configured, cards, operatorKey);
  const addresses = Object.fromEntries(
    cards.flatMap(({ name, address }) => (address ? [[name, address]] : [])),
  );
  const viewers = cards.flatMap(({ role, key }) => (role === 'viewer' ? key : []));
  const guests = Object.keys(config.parse(configSchema).agents).length === 0 && hasOnlyGuest(draft);

  const auditors = draft.auditors.map(({ name, key }) => ({ name, key, address: addresses[name] ?? '' }));
  const threshold = quorum({ auditors: auditors.length, faults: draft.policy.faults });
  const keys = await generatePoolKey({
    ...options,
    operator,
    dialer,
    auditors,
    threshold,
    epoch: 0,
    predecessor: null,
  });
  try {
    const terms = {
      ...draft,
      seed: keys.seed,
      poolKey: keys.poolKey,
      auditors: auditorsOf({ auditors }, keys),
    };
    const sign = ed25519Signer(operator);
    const roster = await signRoster(terms, sign, { endorsements: await keys.endorse(terms) });
    keys.signal.throwIfAborted();
    if (existsSync(rosterPath(clusterDir)))
      throw new InputError(`Another command has founded the cluster in ${clusterDir}.`);
    updateRecord(clusterDir, { guests });
    // Stored before anyone sees it, so that this operator never signs a second first roster.
    storeBundle(clusterDir, {
      roster,
      directory: signDirectory(rosterId(terms), { addresses, viewers, forbid: configured.forbid }, sign),
    });
    await keys.finish();
  } finally {
    await keys.abort('the roster could not be stored');
  }
}

function editionFrom({ dir, chain, directory }: Cluster, cards: CardWithPath[]): MembershipBundle {
  const stranger = cards.find(({ role, key }) =>
    role === 'viewer' ? !directory?.viewers.includes(key) : !chain.at(0).withKey(fromHex(key)),
  );
  if (directory && !stranger) return { roster: chain.file, directory };
  throw new InputError(
    `The cluster in ${dir} was founded already, and not with ${stranger?.path ?? 'these cards'}. Change it with "venire roster", or choose another folder with --cluster.`,
  );
}
