/** A host that the operator does not call fetches its roster. The operator's signature vouches for it, not the messenger. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Dialer, openDialer } from '@venire/peer/control/dialer';
import { EDITION } from '@venire/peer/control/routes';
import { replaceJsonFile } from '@venire/peer/home/files';
import { isLocked } from '@venire/peer/home/lock';
import { isCandidate, openSite, type Site } from '@venire/peer/home/site';
import {
  type Edition,
  fromHex,
  InputError,
  isSignedBy,
  messageOf,
  openChain,
  UnavailableError,
} from '@venire/protocol';
import { configSchema } from '../config/schema.ts';
import type { YamlFile } from '../config/yaml-file.ts';
import { type Known, newestKnown, storeEdition } from '../edition.ts';
import { type Cluster, FILES, Folder, openCluster } from '../folder.ts';
import { checkAddress } from './address.ts';
import { homeOfCard } from './card.ts';
import { quote } from './failure.ts';
import { furnish, hasOnlyGuest } from './furnish.ts';
import { beforeRetry, oneTry, untilDeadline, type Wait } from './patience.ts';

export interface JoinOptions extends Wait {
  clusterDir: string;
  /** An auditor's address. Without one, the roster must come from a peer that runs here. */
  via?: string;
  config: YamlFile;
}

export async function joinHost(options: JoinOptions): Promise<Cluster> {
  const { clusterDir, via, config } = options;
  if (via !== undefined) checkAddress('--via', via);
  const configured = Object.keys(config.parse(configSchema).agents).length > 0;
  const known = await awaitRoster(options, await sitesIn(clusterDir));
  const edition = { roster: known.chain.file, directory: known.directory };

  if (!existsSync(join(clusterDir, FILES.cluster))) {
    const guests = !configured && hasOnlyGuest(known.chain.at(0).terms);
    replaceJsonFile(join(clusterDir, FILES.cluster), { version: 1, guests });
  }
  storeEdition(clusterDir, edition);
  const cluster = await openCluster(clusterDir);
  await furnish(cluster, edition, config);
  return cluster;
}

type Sites = [Site, ...Site[]];

async function sitesIn(clusterDir: string): Promise<Sites> {
  const viewer = homeOfCard(clusterDir, { name: '', role: 'viewer' });
  const homes = [viewer, ...new Folder(clusterDir).residents.map(({ home }) => home)].filter(existsSync);
  const [first, ...rest] = await Promise.all(homes.map(openSite));
  if (!first)
    throw new InputError(`There is no peer in ${clusterDir}. Make one with "venire ceremony card".`);
  const odd = rest.find(({ operator }) => operator !== first.operator);
  if (odd)
    throw new InputError(
      `${first.dir} and ${odd.dir} trust different operators. Move one to a folder of its own.`,
    );
  return [first, ...rest];
}

async function awaitRoster(options: JoinOptions, sites: Sites): Promise<Required<Known>> {
  const { clusterDir, via, onNews } = options;
  const newcomers = sites.filter(({ dir }) => isCandidate(dir));
  const leftOut = ({ chain, directory }: Known): Site[] =>
    newcomers.filter(({ key }) => !chain.current.withKey(fromHex(key)) && !directory?.viewers.includes(key));
  const suits = (known?: Known): known is Required<Known> =>
    known?.directory?.roster === known?.chain.current.id &&
    known !== undefined &&
    leftOut(known).length === 0;
  if (
    via === undefined &&
    !suits(await heldIn(clusterDir, sites)) &&
    !sites.some(({ settings }) => settings.listen)
  )
    throw new InputError(
      'No peer here listens, so none will be given the roster. Name an auditor with --via.',
    );

  // A second connection under a running peer's key could be taken for its link.
  const caller = newcomers.find(({ dir }) => !isLocked(dir)) ?? newcomers[0] ?? sites[0];
  const dialer = await openDialer(caller.identity);
  let why: string | undefined;
  try {
    const found = await untilDeadline(options, async (signal) => {
      for (; !signal.aborted; await beforeRetry(signal)) {
        const held = await heldIn(clusterDir, sites);
        if (suits(held)) return held;
        const told = via
          ? await ask(dialer, via, caller.operator, signal)
          : 'No peer here has been given it.';
        if (
          typeof told !== 'string' &&
          held &&
          !told.chain.includes(held.chain) &&
          !held.chain.includes(told.chain)
        )
          throw new InputError(`The roster at ${via} does not continue the one in ${clusterDir}.`);
        if (typeof told !== 'string' && suits(told) && told.chain.epochs >= (held?.chain.epochs ?? 0))
          return told;
        if (why === undefined)
          onNews?.(`Waiting for a roster with ${newcomers.map(({ name }) => name).join(', ')}.`);
        if (signal.aborted && why) break;
        why =
          typeof told === 'string'
            ? told
            : `Epoch ${told.chain.epochs - 1} leaves out ${
                leftOut(told)
                  .map(({ name }) => name)
                  .join(', ') || 'our epoch'
              }.`;
      }
      return undefined;
    });
    if (found) return found;
  } finally {
    await dialer.close();
  }
  throw new UnavailableError(
    `No roster with this host's keys came in ${options.deadlineMs / 1000} s: ${quote(why ?? '')}\nAn auditor hangs up on a key that it does not know. Check that the operator has used this host's cards, and run the command again.`,
  );
}

const heldIn = (clusterDir: string, sites: Sites): Promise<Known | undefined> =>
  newestKnown(
    clusterDir,
    sites.map(({ dir }) => dir),
  );

/** Gives the reason, if there is no roster to be had yet. */
async function ask(
  dialer: Dialer,
  via: string,
  operator: string,
  signal: AbortSignal,
): Promise<Known | string> {
  let edition: Edition | null;
  try {
    ({ edition } = await oneTry(signal, (limit) =>
      dialer.call({ address: via }, EDITION, { after: null }, limit),
    ));
  } catch (error) {
    return messageOf(error);
  }
  if (!edition) return `${via} has no roster to give.`;
  if (edition.roster.operator !== operator || !isSignedBy(edition.directory, operator))
    throw new InputError(`The roster at ${via} is not from this host's operator (${operator}). Check --via.`);
  return { chain: await openChain(edition.roster, `the roster at ${via}`), directory: edition.directory };
}
