/** Runs a core on a real clock, disk and network. */
import {
  attempt,
  type Core,
  type Equipment,
  type Event,
  encodeMessage,
  type Input,
  type JudgeRequest,
  type MemberIndex,
  messageOf,
  Refusal,
  readGossip,
  readMessage,
  Signer,
  UnavailableError,
  Verifier,
  type Work,
} from '@venire/protocol';
import { FairQueue } from './fair-queue.ts';
import { type Home, ledgerPath, ownerOf } from './home/home.ts';
import { occupy, type Tenancy } from './home/presence.ts';
import { openLedger } from './ledger/database.ts';
import { SqliteLedger } from './ledger/sqlite-ledger.ts';
import { type Frame, Network } from './network/network.ts';
import { backlogBytes } from './network/node.ts';

/** How long a batch may keep the event loop. */
const BATCH_MS = 50;
/** What a frame counts for beyond its bytes, so that tiny ones are bounded too. */
const FRAME_OVERHEAD_BYTES = 2048;

/** Wall-clock time that does not jump while the process runs. */
export const nowMs = (): number => performance.timeOrigin + performance.now();

export interface HostOptions {
  createCore(equipment: Equipment): Core;
  onEvent(event: Event): void;
  onJudge?(request: JudgeRequest): void;
  onLink?(): void;
}

export class Host {
  readonly ledger: SqliteLedger;
  readonly signer: Signer;
  readonly verifier: Verifier;
  readonly network: Network;
  readonly dropped: Record<string, number> = {};
  /** Settles when the peer has stopped, with the error if it stopped by itself. */
  readonly stopped: Promise<Error | undefined>;
  readonly #ending = Promise.withResolvers<Error | undefined>();
  readonly #tenancy: Tenancy;
  readonly #core: Core;
  readonly #inputs: Input[] = [];
  readonly #frames: FairQueue<MemberIndex, Frame>;
  readonly #timers = new Set<NodeJS.Timeout>();
  #scheduled = false;
  #running = true;

  /** Locks the folder and opens the ledger. */
  constructor(
    readonly home: Home,
    private readonly options: HostOptions,
  ) {
    const { roster, self, secrets, dir } = home;
    this.stopped = this.#ending.promise;
    this.#frames = new FairQueue(backlogBytes(roster), ({ bytes }) => bytes.length + FRAME_OVERHEAD_BYTES);
    this.network = new Network(home, {
      frame: (frame) => (this.#frames.push(frame.from, frame) ? this.#schedule() : this.#count('overloaded')),
      refused: (code) => this.#count(code),
      link: (member, up) => {
        if (!this.#running) return;
        this.give({ kind: 'link', member, up });
        this.#tenancy.beat();
        options.onLink?.();
      },
    });
    const links = (): string[] => this.network.linked.map((member) => roster.member(member).name);
    this.#tenancy = occupy(dir, () => ({ links: links(), dropped: this.dropped }));
    try {
      this.ledger = new SqliteLedger(openLedger(ledgerPath(dir), ownerOf(roster, self), { check: true }));
      this.signer = new Signer(roster, self.index, secrets.identity);
      this.verifier = new Verifier(roster);
      this.#core = options.createCore({ signer: this.signer, verifier: this.verifier, ledger: this.ledger });
    } catch (error) {
      this.#tenancy.release();
      throw error;
    }
  }

  async start(): Promise<void> {
    this.give({ kind: 'started' });
    try {
      await this.network.start();
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  get running(): boolean {
    return this.#running;
  }

  give(input: Input): void {
    if (!this.#running) return;
    this.#inputs.push(input);
    this.#schedule();
  }

  async stop(failure?: Error): Promise<void> {
    if (this.#running) {
      this.#running = false;
      for (const timer of this.#timers) clearTimeout(timer);
      this.ledger.close({ checkpoint: true });
      await this.network.stop();
      this.#tenancy.release();
      this.#ending.resolve(failure);
    }
    await this.stopped;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (this.#running) this.#runBatch();
    });
  }

  #runBatch(): void {
    const batch: Work[] = [];
    const step = (input: Input): void => {
      const work = this.#core.step(input, nowMs());
      this.ledger.write(work.store);
      batch.push(work);
    };
    try {
      const untilMs = nowMs() + BATCH_MS;
      while (this.#busy && nowMs() < untilMs) {
        const input = this.#inputs.shift();
        if (input) step(input);
        else this.#frames.serve((frame) => this.#receive(frame, step));
      }
      this.ledger.commit();
    } catch (cause) {
      // The core is now ahead of its disk. Sending any of this could make it contradict itself after a restart.
      const { self, dir } = this.home;
      const advice = `Nothing unstored was sent. Check the disk under ${dir}, then start it again.`;
      void this.stop(
        new UnavailableError(`${self.name} has stopped: ${messageOf(cause)}. ${advice}`, { cause }),
      );
      return;
    }
    this.#send(batch);
    for (const work of batch) this.#act(work);
    if (this.#busy) this.#schedule();
  }

  get #busy(): boolean {
    return this.#inputs.length > 0 || !this.#frames.empty;
  }

  /** Returns the time that it took, which is charged to the sender. */
  #receive({ from, bytes, vouch }: Frame, step: (input: Input) => void): number {
    const startedMs = nowMs();
    const message = attempt(() => (vouch ? readGossip : readMessage)(this.verifier, bytes));
    vouch?.(!(message instanceof Refusal));
    if (message instanceof Refusal) this.#count(message.code);
    else step({ kind: 'received', from, message });
    return nowMs() - startedMs;
  }

  #send(batch: Work[]): void {
    const byMember = new Map<MemberIndex, Uint8Array[]>();
    for (const { to, message } of batch.flatMap(({ send }) => send)) {
      const bytes = encodeMessage(message);
      if (to === 'gossip') this.network.gossip(bytes);
      else for (const member of to) byMember.set(member, [...(byMember.get(member) ?? []), bytes]);
    }
    for (const [member, messages] of byMember) this.network.send(member, messages);
  }

  #act({ timers, judge, events }: Work): void {
    if (!this.#running) return;
    for (const { id, delayMs } of timers) {
      const timer = setTimeout(() => {
        this.#timers.delete(timer);
        this.give({ kind: 'expired', timer: id });
      }, delayMs);
      this.#timers.add(timer);
    }
    for (const request of judge) this.options.onJudge?.(request);
    for (const event of events) {
      if (event.kind === 'dropped') this.#count(event.code);
      this.options.onEvent(event);
    }
  }

  #count(code: string): void {
    this.dropped[code] = (this.dropped[code] ?? 0) + 1;
  }
}
