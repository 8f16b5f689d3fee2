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
import { sum } from 'es-toolkit';
import type { AgentStatus, AuditorHealth } from '../views.ts';
import type { AddressBook } from './address-book.ts';

const CALL_TIMEOUT_MS = 5000;
const DEMOTED_MS = 60_000;

type Health = Pick<AuditorHealth, 'state' | 'problem'> & { links: string[] };

const down = (problem: string | null = null): Health => ({ state: 'down', links: [], problem });

/** Reads one peer's ledgers and health, from its folder if that is on this machine, and otherwise by control calls. */
export class PeerSource {
  readonly name: string;
  health = down();
  /** A faulty peer is asked for a list only if no other peer can be. */
  provedFaulty = false;
  /** How many audits it last said that it holds. */
  audits: number | undefined;
  #demotedUntilMs = 0;
  /** Its answer to the last call for its status. */
  #remote: RemoteStatus | undefined;
  #home: string | undefined;
  #address: string | undefined;
  #ledgers: LedgerReader | undefined;
  #probing: Promise<void> | undefined;

  constructor(
    readonly member: Member,
    private readonly book: AddressBook,
    private readonly dialer: Dialer | undefined,
  ) {
    this.name = member.name;
  }

  get local(): boolean {
    return !this.#remote && this.#ledgers !== undefined;
  }

  get readable(): boolean {
    return this.#remote !== undefined || this.#ledgers !== undefined;
  }

  get demoted(): boolean {
    return Date.now() < this.#demotedUntilMs;
  }

  /** Makes other peers be asked for lists first, for a while. */
  demote(): void {
    this.#demotedUntilMs = Date.now() + DEMOTED_MS;
  }

  async countAudits(): Promise<void> {
    const extent = await this.ask(EXTENT, {}).catch(() => undefined);
    this.audits = extent && sum(extent);
  }

  async ask<Request, Answer>(route: Route<Request, Answer>, request: Request): Promise<Answer> {
    if (this.#remote) return this.#call(route, request);
    if (this.#ledgers) return runQuery(this.#ledgers, route, request);
    throw new UnavailableError(this.health.problem ?? 'It is down.');
  }

  standings(): Record<string, AgentStatus> | undefined {
    if (this.#remote) return this.health.state === 'behind' ? undefined : this.#remote.standings;
    const ledger = this.#ledgers?.at(this.book.chain.epochs - 1);
    return ledger && producerStatusesIn(ledger);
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
    this.#ledgers?.close();
  }

  async #examine(): Promise<Health> {
    const { book, name } = this;
    this.#home ??= book.homeOf(this.member);
    const home = this.#home;
    if (home) this.#ledgers ??= new LedgerReader(home, name, () => book.chain);
    // The dashboard shows a local agent's ledger, but not its health.
    if (home && this.member.role === 'agent') return down();
    const heartbeat = home && readHeartbeat(home);
    if (heartbeat) {
      this.#remote = undefined;
      if (!heartbeat.responsive) return down(`Process ${heartbeat.pid} does not respond.`);
      const current = existsSync(ledgerPath(home, book.chain.epochs - 1));
      const state = current ? 'up' : 'behind';
      return { state: heartbeat.standby ? 'silent' : state, links: heartbeat.links, problem: null };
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
    const peer = { key: toHex(this.member.key), address };
    return this.dialer.call(peer, route, request, AbortSignal.timeout(CALL_TIMEOUT_MS));
  }
}
