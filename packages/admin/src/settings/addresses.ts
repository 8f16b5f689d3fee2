/** Where the peers on this machine listen, and where each dials the others. */
import { entryOf, type HostConfig, LOOPBACK, type NodeSettings } from '@venire/config';
import { InputError } from '@venire/protocol';
import { Cluster, type Folder, settingsAt } from '../folder.ts';
import { ON_LOOPBACK } from '../ports.ts';
import { settingsDirsIn } from './settings-dirs.ts';

type Book = NodeSettings['addresses'];

const dialable = (listen: string): string =>
  listen.replace('/ip4/0.0.0.0/', `/ip4/${LOOPBACK}/`).replace('/ip6/::/', '/ip6/::1/');

export class Addresses {
  /** The listeners that the local peers have now, and those that the file gives them. */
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
    for (const { name, home, kind } of settingsDirsIn(folder)) {
      const listen = settingsAt(home)?.listen;
      if (listen === undefined || (kind !== 'auditor' && kind !== 'agent')) continue;
      this.#held.set(name, listen);
      const numbered = listen && port !== undefined ? ON_LOOPBACK + port++ : undefined;
      const given = entryOf(host.peers, name)?.listen ?? numbered;
      if (given) this.#given.set(name, given);
    }
    if (port !== undefined && port > 65_536)
      throw new InputError(`firstPort is ${firstPort}, which leaves no room for every peer. Lower it.`);
  }

  listenerOf(name: string): string | null {
    return this.#given.get(name) ?? this.#held.get(name) ?? null;
  }

  /** Where a peer with this address book reaches each of the others. */
  reachedBy(book: Book): Book {
    return { ...this.#directory, ...book };
  }

  bookOf(owner: string, held: Book): Book {
    const book = { ...held };
    for (const name of Object.keys(held)) {
      const listen = this.#held.has(name) && this.listenerOf(name);
      if (listen) book[name] = dialable(listen);
      // Without an entry in the directory, the book is the only source of a remote peer's address.
      else if (entryOf(this.#directory, name)) delete book[name];
    }
    for (const [name, listen] of this.#given) {
      // An address on another interface is the one on the peer's card, and may lead to its listener through NAT.
      const announced = entryOf(this.#directory, name);
      if (!announced || announced.startsWith(ON_LOOPBACK)) book[name] = dialable(listen);
    }
    return { ...book, ...this.host.addresses, ...entryOf(this.host.peers, owner)?.addresses };
  }
}
