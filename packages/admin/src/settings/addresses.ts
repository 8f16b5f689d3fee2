/** Where the peers on this machine listen, and where each dials the others. */
import { entryOf, type HostConfig, LOOPBACK, type NodeSettings, readSettings } from '@venire/config';
import { InputError } from '@venire/protocol';
import { Cluster, type Folder, unlessDamaged } from '../folder.ts';
import { settingsDirsIn } from './settings-dirs.ts';

type Book = NodeSettings['addresses'];

const dialable = (listen: string): string =>
  listen.replace('/ip4/0.0.0.0/', `/ip4/${LOOPBACK}/`).replace('/ip6/::/', '/ip6/::1/');

export class Addresses {
  /** What the peers here have now, and what the file gives them in its place. */
  readonly #held = new Map<string, string | null>();
  readonly #given = new Map<string, string>();
  readonly #directory: Book;

  /** With `firstPort`, the listeners are numbered anew. Otherwise one that the file does not name keeps its port. */
  constructor(
    folder: Folder,
    private readonly host: HostConfig,
    firstPort?: number,
  ) {
    this.#directory = (folder instanceof Cluster && folder.directory?.addresses) || {};
    let port = firstPort;
    for (const { name, home } of settingsDirsIn(folder).filter(
      ({ kind }) => kind === 'auditor' || kind === 'agent',
    )) {
      const listen = unlessDamaged(() => readSettings(home))?.listen;
      if (listen === undefined) continue;
      this.#held.set(name, listen);
      const numbered = listen && port !== undefined ? `/ip4/${LOOPBACK}/tcp/${port++}` : undefined;
      const given = entryOf(host.peers, name)?.listen ?? numbered;
      if (given) this.#given.set(name, given);
    }
    if (port !== undefined && port > 65_536)
      throw new InputError(`firstPort is ${firstPort}, which leaves no room for every peer. Lower it.`);
  }

  listenerOf(name: string): string | null {
    return this.#given.get(name) ?? this.#held.get(name) ?? null;
  }

  /** Where a peer with this book of its own reaches each of the others. */
  reachedBy(book: Book): Book {
    return { ...this.#directory, ...book };
  }

  bookOf(owner: string, held: Book): Book {
    const book = { ...held };
    for (const name of Object.keys(held)) {
      const listen = this.#held.has(name) && this.listenerOf(name);
      if (listen) book[name] = dialable(listen);
      // With no directory, the book is all that is known of a peer elsewhere.
      else if (entryOf(this.#directory, name)) delete book[name];
    }
    for (const [name, listen] of this.#given) {
      // An address on another interface is the one on the peer's card, and may lead to its listener through NAT.
      const announced = entryOf(this.#directory, name);
      if (!announced || announced.startsWith(`/ip4/${LOOPBACK}/`)) book[name] = dialable(listen);
    }
    return { ...book, ...this.host.addresses, ...entryOf(this.host.peers, owner)?.addresses };
  }
}
