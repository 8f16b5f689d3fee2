/** A cluster's folder on one machine. It may hold every peer, some of them, or only the operator's key. */

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { GATEWAY, type NodeSettings, readSettings, suggestion } from '@venire/config';
import { makeClusterPrivate } from '@venire/files';
import {
  isCandidate,
  ledgerPath,
  openLedger,
  ownerOf,
  readKeys,
  rosterPath,
  type SqliteLedger,
} from '@venire/node';
import {
  type Chain,
  type Directory,
  ed25519PublicKey,
  equalBytes,
  InputError,
  type Member,
  type Roster,
} from '@venire/protocol';
import { RECORD_FILE, readRecord } from './cluster-record.ts';
import { newestMembership } from './membership-bundle.ts';

export const FILES = {
  roster: 'roster.json',
  cluster: RECORD_FILE,
  operator: 'operator.json',
  peers: 'peers',
  gateway: GATEWAY,
  viewer: 'viewer',
};

/** A process that `up` starts. */
export interface Service {
  name: string;
  home: string;
}

/** What can be said of the folder before it has a roster. */
export class Folder {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = resolve(dir);
  }

  /** Every folder under peers/, whether its peer is on the roster, waits to be, or was removed. */
  get peerDirs(): Service[] {
    const peers = join(this.dir, FILES.peers);
    return (existsSync(peers) ? readdirSync(peers) : [])
      .map((name) => ({ name, home: this.homeOf({ name }) }))
      .filter(({ home }) => statSync(home, { throwIfNoEntry: false })?.isDirectory());
  }

  /** The auditors that wait for their first roster. */
  get candidates(): Service[] {
    return this.peerDirs.filter(({ home }) => isCandidate(home) && settingsAt(home)?.judging);
  }

  get gateway(): Service | undefined {
    const home = join(this.dir, FILES.gateway);
    return existsSync(home) ? { name: GATEWAY, home } : undefined;
  }

  /** The auditors that run from this folder, candidates included. */
  get auditorServices(): Service[] {
    return this.candidates;
  }

  get services(): Service[] {
    return this.auditorServices.concat(this.gateway ?? []);
  }

  /** Differs once any roster in the folder has been replaced, so that a watcher knows when to open it again. */
  get stamp(): string {
    return [this.dir, ...this.peerDirs.map(({ home }) => home)]
      .map((dir) => statSync(rosterPath(dir), { throwIfNoEntry: false })?.mtimeMs)
      .join();
  }

  homeOf({ name }: { name: string }): string {
    return join(this.dir, FILES.peers, name);
  }
}

/** The folder as of one epoch. It does not follow a change of roster: open it again. */
export class Cluster extends Folder {
  #overrides: NodeSettings['addresses'] | undefined;

  /** `guests` says that no agent was configured, so the first epoch's agents stand in for any name. */
  constructor(
    dir: string,
    readonly chain: Chain,
    readonly hasDefaultAgents: boolean,
    readonly directory?: Directory,
  ) {
    super(dir);
  }

  get roster(): Roster {
    return this.chain.current;
  }

  /** Local or not. */
  get auditors(): Member[] {
    return this.roster.members.filter(({ role }) => role === 'auditor');
  }

  get locals(): Member[] {
    return this.roster.members.filter((member) => this.isLocal(member));
  }

  override get auditorServices(): Service[] {
    const members = this.auditors.filter((auditor) => this.isLocal(auditor));
    const waiting = this.candidates.filter(({ name }) => !members.some((member) => member.name === name));
    return [...members.map((member) => ({ name: member.name, home: this.homeOf(member) })), ...waiting];
  }

  /** A damaged folder counts, so that it is reported. One with the peer's last key, or its next, does not. */
  isLocal(member: Member): boolean {
    const home = this.homeOf(member);
    if (!existsSync(home)) return false;
    const key = unlessDamaged(() => ed25519PublicKey(readKeys(home).identity));
    if (!key || equalBytes(key, member.key)) return true;
    return !isCandidate(home) && !this.chain.rosters.some((old) => old.withKey(key)?.name === member.name);
  }

  /** Where this machine reaches the member. As for a peer, what a local peer.json says outranks the directory. */
  addressOf({ name }: { name: string }): string | undefined {
    this.#overrides ??= this.#readOverrides();
    const books = [this.#overrides, this.directory?.addresses];
    return books.find((book) => book && Object.hasOwn(book, name))?.[name];
  }

  peer(name: string): Member {
    const member = this.roster.named(name);
    if (member) return member;
    const names = this.roster.members.map((other) => other.name);
    throw new InputError(`The cluster in ${this.dir} has no peer "${name}".${suggestion(name, names)}`);
  }

  /** It works whether the peer runs or not. The caller closes it. */
  ledgerOf(member: { name: string }, epoch = this.roster.terms.epoch): SqliteLedger {
    const owner = ownerOf(this.chain.at(epoch), member);
    return openLedger(ledgerPath(this.homeOf(member), epoch), owner);
  }

  /** The ledgers of the local auditors that open. The caller closes them. */
  auditorLedgers(except?: Member, epoch?: number): { auditor: Member; ledger: SqliteLedger }[] {
    return this.auditors
      .filter((auditor) => auditor !== except && this.isLocal(auditor))
      .flatMap((auditor) => unlessDamaged(() => ({ auditor, ledger: this.ledgerOf(auditor, epoch) })) ?? []);
  }

  /** From a peer that is in this epoch. One that is behind may hold the address of a peer that has been replaced. */
  #readOverrides(): NodeSettings['addresses'] {
    const { members, terms } = this.roster;
    const neighbour = members.find((member) => existsSync(ledgerPath(this.homeOf(member), terms.epoch)));
    return (neighbour && settingsAt(this.homeOf(neighbour))?.addresses) ?? {};
  }
}

/** A `Cluster` if any roster is known here, and otherwise a folder of candidates. */
export async function openFolder(dir: string): Promise<Folder> {
  const folder = new Folder(dir);
  const known = await newestMembership(
    dir,
    folder.peerDirs.map(({ home }) => home),
  );
  if (known || folder.peerDirs.some(({ home }) => isCandidate(home))) makeClusterPrivate(dir);
  if (known) return new Cluster(dir, known.chain, readRecord(dir).guests ?? false, known.directory);
  if (folder.peerDirs.some(({ home }) => isCandidate(home))) return folder;
  throw new InputError(
    `There is no cluster in ${dir}. Make one with "venire init", or name its folder with --cluster.`,
  );
}

export async function openCluster(dir: string): Promise<Cluster> {
  const folder = await openFolder(dir);
  if (folder instanceof Cluster) return folder;
  throw new InputError(
    `The peers in ${dir} are on no roster yet. Give their cards to the operator, and run "venire up" for an auditor, or "venire ceremony join" for an agent.`,
  );
}

const settingsAt = (home: string): NodeSettings | undefined => unlessDamaged(() => readSettings(home));

export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
