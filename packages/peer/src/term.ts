/** Runs one epoch's core on a real clock, disk and network. */
import {
  attempt,
  type Core,
  type Equipment,
  type Event,
  encodeMessage,
  type Input,
  type JudgeRequest,
  type Member,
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
import type { Desk } from './control/desk.ts';
import { FairQueue } from './fair-queue.ts';
import { type Home, ledgerPath, ownerOf } from './home/home.ts';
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

export interface TermListener {
  createCore(equipment: Equipment, home: Home): Core;
  event(event: Event): void;
  judge(request: JudgeRequest): void;
  link(member: MemberIndex, up: boolean): void;
  astray(member: Member): void;
  dropped(code: string): void;
  /** It must halt the term before it returns. */
  failed(error: Error): void;
}

export class Term {
  readonly ledger: SqliteLedger;
  readonly signer: Signer;
  readonly verifier: Verifier;
  readonly network: Network;
  running = true;
  readonly #core: Core;
  readonly #inputs: Input[] = [];
  readonly #frames: FairQueue<MemberIndex, Frame>;
  readonly #timers = new Set<NodeJS.Timeout>();
  #queuedFrames = 0;
  #scheduled = false;

  /** Opens the ledger. The core runs from here on, and the caller starts the network. */
  constructor(
    readonly home: Home,
    desk: Desk,
    private readonly listener: TermListener,
  ) {
    const { roster, self, secrets, dir } = home;
    this.#frames = new FairQueue(backlogBytes(roster), ({ bytes }) => bytes.length + FRAME_OVERHEAD_BYTES);
    this.network = new Network(
      home,
      {
        frame: (frame) => this.#queue(frame),
        refused: listener.dropped,
        astray: listener.astray,
        link: (member, up) => {
          if (!this.running) return;
          this.give({ kind: 'link', member, up });
          listener.link(member, up);
        },
      },
      desk,
    );
    const path = ledgerPath(dir, roster.terms.epoch);
    this.ledger = new SqliteLedger(openLedger(path, ownerOf(roster, self), { check: true }));
    this.signer = new Signer(roster, self.index, secrets.identity);
    this.verifier = new Verifier(roster);
    this.#core = listener.createCore(
      { signer: this.signer, verifier: this.verifier, ledger: this.ledger },
      home,
    );
    this.give({ kind: 'started' });
  }

  /** Inputs and frames that wait for the core. */
  get backlog(): number {
    return this.#inputs.length + this.#queuedFrames;
  }

  give(input: Input): void {
    if (!this.running) return;
    this.#inputs.push(input);
    this.#schedule();
  }

  /** Stops the core and closes the ledger. The links stay until the network is stopped. */
  halt(): void {
    if (!this.running) return;
    this.running = false;
    for (const timer of this.#timers) clearTimeout(timer);
    this.ledger.close({ checkpoint: true });
  }

  #queue(frame: Frame): void {
    if (!this.running) return;
    if (this.#frames.push(frame.from, frame)) {
      this.#queuedFrames++;
      this.#schedule();
    } else this.listener.dropped('overloaded');
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (this.running) this.#runBatch();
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
      while (this.backlog > 0 && nowMs() < untilMs) {
        const input = this.#inputs.shift();
        if (input) step(input);
        else this.#frames.serve((frame) => this.#receive(frame, step));
      }
      this.ledger.commit();
    } catch (cause) {
      // The core is now ahead of its disk. Sending any of this could make it contradict itself after a restart.
      const { self, dir } = this.home;
      const advice = `Nothing unstored was sent. Check the disk under ${dir}, then start it again.`;
      this.listener.failed(
        new UnavailableError(`${self.name} has stopped: ${messageOf(cause)}. ${advice}`, { cause }),
      );
      return;
    }
    this.#send(batch);
    for (const work of batch) this.#act(work);
    if (this.backlog > 0) this.#schedule();
  }

  /** Returns the time that it took, which is charged to the sender. */
  #receive({ from, bytes, vouch }: Frame, step: (input: Input) => void): number {
    const startedMs = nowMs();
    this.#queuedFrames--;
    const message = attempt(() => (vouch ? readGossip : readMessage)(this.verifier, bytes));
    vouch?.(!(message instanceof Refusal));
    if (message instanceof Refusal) this.listener.dropped(message.code);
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
    if (!this.running) return;
    for (const { id, delayMs } of timers) {
      const timer = setTimeout(() => {
        this.#timers.delete(timer);
        this.give({ kind: 'expired', timer: id });
      }, delayMs);
      this.#timers.add(timer);
    }
    for (const request of judge) this.listener.judge(request);
    for (const event of events) {
      if (event.kind === 'dropped') this.listener.dropped(event.code);
      this.listener.event(event);
    }
  }
}
