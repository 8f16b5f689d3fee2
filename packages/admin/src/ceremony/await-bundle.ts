/** Waits for a roster that has every new key of this host, from a peer here or from an auditor. */
import { existsSync } from 'node:fs';
import { checkAddress } from '@venire/config';
import {
  type Dialer,
  isCandidate,
  isLocked,
  MEMBERSHIP,
  type NodeDir,
  openDialer,
  openNodeDir,
} from '@venire/node';
import { fromHex, InputError, isSignedBy, messageOf, openChain, UnavailableError } from '@venire/protocol';
import { Folder } from '../folder.ts';
import { type Membership, newestMembership } from '../membership-bundle.ts';
import { beforeRetry, withCallTimeout } from '../wait.ts';
import { viewerHome } from './card.ts';
import { quote } from './failure.ts';

export interface Errand {
  clusterDir: string;
  /** An auditor's address. Without one, the roster must come to a peer that runs here. */
  via?: string;
  onNews?: (news: string) => void;
}

/** Or else the reason why there is none yet. */
type Found = Required<Membership> | string;

export async function awaitBundle(
  { clusterDir, via, onNews }: Errand,
  signal: AbortSignal,
): Promise<Required<Membership>> {
  if (via !== undefined) checkAddress('--via', via);
  const sites = await sitesIn(clusterDir);
  const homes = sites.map(({ dir }) => dir);
  const newcomers = sites.filter(({ dir }) => isCandidate(dir));
  // A second connection under a running peer's key could be taken for its link.
  const caller = newcomers.find(({ dir }) => !isLocked(dir)) ?? newcomers[0] ?? sites[0];
  const dialer = await openDialer(caller.identity);

  async function look(): Promise<Found> {
    const held = await newestMembership(clusterDir, homes);
    const here = held ? suiting(held, newcomers) : 'No peer here has been given one.';
    if (typeof here !== 'string') return here;
    if (via === undefined) {
      if (sites.some(({ settings }) => settings.listen)) return here;
      throw new InputError(
        'No peer here listens, so none will be given the roster. Name an auditor with --via.',
      );
    }
    const told = await ask(dialer, via, caller.operator, signal);
    if (typeof told === 'string') return told;
    if (!held || told.chain.includes(held.chain)) return suiting(told, newcomers);
    if (held.chain.includes(told.chain)) return here;
    throw new InputError(`The roster at ${via} does not continue the one in ${clusterDir}. Check --via.`);
  }

  let why: string | undefined;
  try {
    do {
      const found = await look();
      if (typeof found !== 'string') return found;
      if (why === undefined) onNews?.("Waiting for a roster with this host's keys.");
      if (why === undefined || !signal.aborted) why = found;
      await beforeRetry(signal);
    } while (!signal.aborted);
  } finally {
    await dialer.close();
  }
  const hint = via ? ' An auditor hangs up on a key that it does not know.' : '';
  throw new UnavailableError(
    `No roster with this host's keys came by the deadline: ${quote(why)}${hint} Check that the operator has used this host's cards, and run the command again.`,
  );
}

async function sitesIn(clusterDir: string): Promise<[NodeDir, ...NodeDir[]]> {
  const homes = [viewerHome(clusterDir), ...new Folder(clusterDir).peerDirs.map(({ home }) => home)];
  const [first, ...rest] = await Promise.all(homes.filter(existsSync).map(openNodeDir));
  if (!first)
    throw new InputError(`There is no peer in ${clusterDir}. Make one with "venire ceremony card".`);
  const odd = rest.find(({ operator }) => operator !== first.operator);
  if (!odd) return [first, ...rest];
  throw new InputError(
    `${first.dir} and ${odd.dir} trust different operators. Move one to a folder of its own.`,
  );
}

function suiting({ chain, directory }: Membership, newcomers: NodeDir[]): Found {
  const { id, terms } = chain.current;
  if (directory?.roster !== id) return `Epoch ${terms.epoch} came without its directory.`;
  const leftOut = newcomers.filter(
    ({ key }) => !chain.current.withKey(fromHex(key)) && !directory.viewers.includes(key),
  );
  if (leftOut.length === 0) return { chain, directory };
  return `Epoch ${terms.epoch} leaves out ${leftOut.map(({ name }) => name).join(', ')}.`;
}

async function ask(dialer: Dialer, via: string, operator: string, signal: AbortSignal): Promise<Found> {
  const answer = await withCallTimeout(signal, (limit) =>
    dialer.call({ address: via }, MEMBERSHIP, { after: null }, limit),
  ).catch(messageOf);
  if (typeof answer === 'string') return answer;
  const { edition } = answer;
  if (!edition) return `${via} has no roster to give.`;
  if (edition.roster.operator !== operator || !isSignedBy(edition.directory, operator))
    throw new InputError(`The roster at ${via} is not from this host's operator (${operator}). Check --via.`);
  return { chain: await openChain(edition.roster, `the roster at ${via}`), directory: edition.directory };
}
