import { existsSync } from 'node:fs';
import {
  type Dialer,
  EXTENT,
  LedgerReader,
  ledgerPath,
  MEMBERSHIP,
  producerStatusesIn,
  type RemoteStatus,
  type Route,
  readHeartbeat,
  runQuery,
  STATUS,
} from '@venire/node';
import { type Member, messageOf, toHex, UnavailableError } from '@venire/protocol';
import type { AuditorHealth, Standing } from '../views.ts';
import type { AddressBook } from './address-book.ts';

const CALL_MS = 5000;
const DEMOTED_MS = 60_000;

type Health = Pick<AuditorHealth, 'state' | 'problem'> & { links: string[] };

const down = (problem: string | null = null): Health => ({ state: 'down', links: [], problem });

/** One peer's ledgers and health: from its folder if that is on this machine, and else by control calls. */
export class Source {
  readonly name: string;
  health = down();
  /** It is then asked for a list only if no other can be. */
  provedFaulty = false;
  /** How many audits it last said that it holds. */
  audits: number | undefined;
  #demotedUntilMs = 0;
  /** Its answer to the last call for its status. */
  #remote: RemoteStatus | undefined;
  #home: string | undefined;
  #address: string | undefined;
  #shelf: LedgerReader | undefined;
  #probing: Promise<void> | undefined;

  constructor(
    readonly member: Member,
    private readonly book: AddressBook,
    private readonly dialer: Dialer | undefined,
  ) {
    this.name = member.name;
  }

  get local(): boolean {
    return !this.#remote && this.#shelf !== undefined;
  }

  get readable(): boolean {
    return this.#remote !== undefined || this.#shelf !== undefined;
  }

  get demoted(): boolean {
    return Date.now() < this.#demotedUntilMs;
  }

  /** For a while, others are asked for lists before it. */
  demote(): void {
    this.#demotedUntilMs = Date.now() + DEMOTED_MS;
  }

  async countAudits(): Promise<void> {
    const extent = await this.ask(EXTENT, {}).catch(() => undefined);
    this.audits = extent?.reduce((sum, rows) => sum + rows, 0);
  }

  async ask<Request, Answer>(route: Route<Request, Answer>, request: Request): Promise<Answer> {
    if (this.#remote) return this.#call(route, request);
    if (this.#shelf) return runQuery(this.#shelf, route, request);
    throw new UnavailableError(this.health.problem ?? 'It is down.');
  }

  standings(): Record<string, Standing> | undefined {
    if (this.#remote) return this.health.state === 'behind' ? undefined : this.#remote.standings;
    const volume = this.#shelf?.at(this.book.chain.epochs - 1);
    return volume && producerStatusesIn(volume);
  }

  probe(): Promise<void> {
    this.#probing ??= this.#examine()
      .catch((error: unknown) => down(messageOf(error)))
      .then((health) => {
        [this.health, this.#probing] = [health, undefined];
      });
    return this.#probing;
  }

  close(): void {
    this.#shelf?.close();
  }

  async #examine(): Promise<Health> {
    const { book, name } = this;
    this.#home ??= book.homeOf(this.member);
    const home = this.#home;
    if (home) this.#shelf ??= new LedgerReader(home, name, () => book.chain);
    // Nothing is shown of a local agent but its ledger.
    if (home && this.member.role === 'agent') return down();
    const presence = home && readHeartbeat(home);
    if (presence) {
      this.#remote = undefined;
      if (!presence.responsive) return down(`Process ${presence.pid} does not respond.`);
      const current = existsSync(ledgerPath(home, book.chain.epochs - 1));
      return {
        state: presence.standby ? 'silent' : current ? 'up' : 'behind',
        links: presence.links,
        problem: null,
      };
    }
    try {
      // The folder here may be only the copy from which the peer was set up elsewhere.
      return await this.#examineRemote();
    } catch (error) {
      this.#remote = undefined;
      return down(home ? null : messageOf(error));
    }
  }

  async #examineRemote(): Promise<Health> {
    this.#address = this.book.addressOf(this.member);
    const status = await this.#call(STATUS, {});
    const { epoch, roster, phase, paused, links } = status;
    const after = this.book.chain.epochs - 1;
    const { edition } = (epoch ?? 0) > after ? await this.#call(MEMBERSHIP, { after }) : { edition: null };
    if (edition) await this.book.consider(edition);
    this.#remote = status;
    if (phase !== 'running') return { state: 'silent', links, problem: null };
    if (roster !== this.book.chain.current.id)
      return { state: 'behind', links, problem: `It is in epoch ${epoch}.` };
    return { state: paused ? 'paused' : 'up', links, problem: null };
  }

  async #call<Request, Answer>(route: Route<Request, Answer>, request: Request): Promise<Answer> {
    const address = this.#address;
    if (!this.dialer)
      throw new UnavailableError("It is elsewhere, and this folder has no viewer's key to ask it with.");
    if (!address) throw new UnavailableError('This folder has no address for it.');
    return this.dialer.call(
      { key: toHex(this.member.key), address },
      route,
      request,
      AbortSignal.timeout(CALL_MS),
    );
  }
}
