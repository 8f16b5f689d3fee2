/** A running peer. It holds its folder for life, and serves one term for each epoch. */
import { EventEmitter } from 'node:events';
import {
  type Core,
  type CoreDeps,
  type Event,
  type Input,
  InputError,
  type JudgeRequest,
  type MemberIndex,
  messageOf,
  type Signer,
  toHex,
  UnavailableError,
  type Verifier,
} from '@venire/protocol';
import { serveAdminHandlers } from './control/admin-handlers.ts';
import type { RemoteStatus } from './control/routes.ts';
import { RpcEndpoint } from './control/rpc-endpoint.ts';
import { EpochRuntime } from './epoch-runtime.ts';
import { Archive } from './epochs/archive.ts';
import { History } from './epochs/history.ts';
import { MembershipUpdates } from './epochs/membership-updates.ts';
import { Pause } from './epochs/pause.ts';
import { install, settle, type Vetted } from './home/adopt.ts';
import { type DirLock, lockDir, type NodeReport } from './home/heartbeat.ts';
import { type MemberDir, memberDirAt } from './home/member-dir.ts';
import { isSigningFenced } from './home/signing-fence.ts';
import { retain } from './ledger/retention.ts';
import type { SqliteLedger } from './ledger/sqlite-ledger.ts';
import type { Network } from './network/network.ts';

export { nowMs } from './epoch-runtime.ts';

export interface NodeOptions {
  /** Called once for each epoch. */
  createCore(equipment: CoreDeps, home: MemberDir): Core;
  onJudge?(request: JudgeRequest): void;
  standings?(): RemoteStatus['standings'];
}

interface HostEvents {
  /** Member indices in it are those of the roster in force. */
  event: [event: Event];
  /** An event of an ended epoch, which was learnt of late. */
  recalled: [event: Event];
  link: [member: MemberIndex, up: boolean];
  /** A new epoch has begun, with a new core. Whatever was given to the old one is gone. */
  turned: [];
  /** A sentence for the log. */
  notice: [news: string];
}

/** All that ends with an epoch. */
interface Epoch {
  term: EpochRuntime;
  pause: Pause;
  history: History;
}

export class Node extends EventEmitter<HostEvents> {
  readonly desk: RpcEndpoint;
  readonly archive = new Archive(() => this.home);
  readonly dropped: Record<string, number> = {};
  /** Settles when the peer has stopped, with the error if it stopped by itself. */
  readonly stopped: Promise<Error | undefined>;
  readonly #ending = Promise.withResolvers<Error | undefined>();
  readonly #tenancy: DirLock;
  readonly #editions: MembershipUpdates;
  #epoch: Epoch;
  /** The networks start and stop in turn, since they share one port. */
  #networking: Promise<unknown> = Promise.resolve();
  #running = true;

  /** Locks the folder and opens the ledger. */
  constructor(
    home: MemberDir,
    private readonly options: NodeOptions,
  ) {
    super();
    if (home.self.role === 'auditor' && isSigningFenced(home.dir)) {
      throw new InputError(
        `${home.name} was restored, and may have forgotten what it signed. Start it with "venire node", and then run "venire roster renew".`,
      );
    }
    this.stopped = this.#ending.promise;
    this.desk = new RpcEndpoint(home);
    let report = (): NodeReport => ({ links: [], dropped: {} });
    this.#tenancy = lockDir(home.dir, () => report());
    try {
      settle(home);
      this.#epoch = this.#begin(home);
    } catch (error) {
      this.#tenancy.release();
      throw error;
    }
    report = () => this.#report;
    this.#editions = new MembershipUpdates(this.desk, {
      adopt: (vetted) => this.#turn(vetted),
      isAlone: () => !this.hasQuorum,
      notice: (news) => this.emit('notice', news),
    });
    serveAdminHandlers(this.desk, {
      lease: (holder, ms) => this.#epoch.pause.lease(holder, ms),
      term: () => this.#epoch.term,
      report: () => ({ ...this.#report, paused: this.paused, standings: options.standings?.() ?? {} }),
    });
  }

  // Each of these belongs to the epoch in force, so none should be kept across an await.
  get home(): MemberDir {
    return this.#epoch.term.home;
  }
  get ledger(): SqliteLedger {
    return this.#epoch.term.ledger;
  }
  get signer(): Signer {
    return this.#epoch.term.signer;
  }
  get verifier(): Verifier {
    return this.#epoch.term.verifier;
  }
  get network(): Network {
    return this.#epoch.term.network;
  }
  get history(): History {
    return this.#epoch.history;
  }
  get paused(): boolean {
    return this.#epoch.pause.on;
  }
  get backlog(): number {
    return this.#epoch.term.backlog;
  }

  get running(): boolean {
    return this.#running;
  }

  /** The auditors that it has a link to, itself included. */
  get reachable(): number {
    const { roster, self } = this.home;
    return [self.index, ...this.network.linked].filter((member) => roster.isAuditor(member)).length;
  }

  get hasQuorum(): boolean {
    return this.reachable >= this.home.roster.quorum;
  }

  async start(): Promise<void> {
    const starting = this.network.start();
    this.#networking = starting.catch(() => {});
    try {
      await starting;
    } catch (error) {
      await this.stop();
      throw error;
    }
    retain(this);
  }

  give(input: Input): void {
    this.#epoch.term.give(input);
  }

  async stop(failure?: Error): Promise<void> {
    if (this.#running) {
      this.#running = false;
      this.#editions.stop();
      this.#epoch.term.halt();
      this.history.end();
      this.archive.close();
      await this.#networking;
      await this.network.stop();
      this.#tenancy.release();
      this.#ending.resolve(failure);
    }
    await this.stopped;
  }

  get #report(): NodeReport {
    const links = this.network.linked.map((member) => this.home.roster.member(member).name);
    return { links, dropped: this.dropped };
  }

  #begin(home: MemberDir): Epoch {
    const term = new EpochRuntime(home, this.desk, {
      createCore: this.options.createCore,
      event: (event) => this.emit('event', event),
      judge: (request) => this.options.onJudge?.(request),
      link: (member, up) => {
        this.#tenancy.beat();
        if (up) {
          pause.onLink(member);
          void history.readFrom(home.roster.member(member));
        }
        this.emit('link', member, up);
      },
      astray: (member) => void this.#editions.compareWith(member),
      dropped: (code) => {
        this.dropped[code] = (this.dropped[code] ?? 0) + 1;
      },
      failed: (error) => void this.stop(error),
    });
    const pause = new Pause(term, this.desk);
    const history = new History(term, this.desk, this.archive, {
      recalled: (event) => this.emit('recalled', event),
      notice: (news) => this.emit('notice', news),
    });
    return { term, pause, history };
  }

  /** There is no await between the old core's last step and the new one's first, so nobody sees a host without one. */
  #turn(vetted: Vetted): void {
    const { network, home } = this.#epoch.term;
    const linked = network.linked.map((member) => ({ key: toHex(home.roster.member(member).key) }));
    const { epoch } = vetted.chain.current.terms;
    this.#epoch.term.halt();
    this.history.end();
    try {
      this.desk.site = install(home, vetted);
      const spread = this.#networking
        .then(() => this.#editions.spread(linked))
        .then(() => this.desk.finish());
      this.#networking = spread;
      this.#epoch = this.#begin(memberDirAt(this.desk.site));
      const { term } = this.#epoch;
      this.#networking = spread
        .then(() => network.stop())
        .then(() => (term.running ? term.network.start() : undefined))
        .catch((error: Error) => void this.stop(error));
    } catch (cause) {
      const why = `${home.name} could not move to epoch ${epoch}: ${messageOf(cause)}. Check the disk under ${home.dir}, then start it again.`;
      const failure = cause instanceof InputError ? cause : new UnavailableError(why, { cause });
      void this.stop(failure);
      if (this.desk.site.chain !== vetted.chain) throw failure;
      return;
    }
    this.#tenancy.beat();
    this.emit('notice', `${home.name} is now in epoch ${epoch}`);
    this.emit('turned');
  }
}
