import '@venire/polyfill';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Event, Input, JudgeRequest, MemberIndex, Opinion } from '@venire/protocol';
import type { World } from '@venire/sim';

export const MAX_MESSAGE_MS = 3;
/** It is slower than the network, so that an audit's judges are all at work before the first is waited for. */
const JUDGE_MS = 10;
/** With no message or opinion in this long, only timers are left. */
const QUIET_MS = JUDGE_MS + 1;
/** This is simulated time. It is far above any audit on a calm network, and only ends a hang. */
const AUDIT_TIMEOUT_MS = 3_600_000;

/**
 * Runs a world for asynchronous callers. Their inputs go in as a batch, the world runs until it is quiet, and only then
 * do they get its events. Its clock stands still while a judge works, so real time never changes an outcome.
 */
export class Driver {
  readonly #inputs: [MemberIndex, Input][] = [];
  readonly #events: [MemberIndex, Event][] = [];
  readonly #due: (() => Promise<void>)[] = [];
  /** By auditor and proposal: the pool votes that were joined, and the spot checks that have not begun. */
  readonly #votes = new Set<string>();
  readonly #spotChecks = new Map<string, () => void>();
  #undecided = 0;
  #lastActivityMs = 0;
  #running: Promise<void> | undefined;

  constructor(
    private readonly world: World,
    private readonly listener: {
      event(member: MemberIndex, event: Event): void;
      failed(error: unknown): void;
    },
  ) {
    world.watch({
      stepped: (_, { kind }) => {
        if (kind !== 'expired') this.#lastActivityMs = world.clock.nowMs;
      },
      event: (member, event) => {
        if (event.kind === 'joined') {
          this.#votes.add(`${member}/${event.proposal}`);
          this.#beginSpotCheck(`${member}/${event.proposal}`);
        }
        if (world.roster.isAuditor(member)) return;
        if (event.kind === 'decided' || event.kind === 'declined') this.#undecided--;
        if (event.kind === 'arrived') world.peer(member).give({ kind: 'take' });
        this.#events.push([member, event]);
      },
    });
  }

  give(member: MemberIndex, input: Input): void {
    this.#inputs.push([member, input]);
    this.#running ??= this.#run();
  }

  /**
   * Gives an auditor its judge's opinion a fixed time from now, however long that really takes. A spot check waits
   * for a vote or for `finish`: agents take no time here, so it would always end before the next one could act.
   */
  judge(auditor: MemberIndex, { proposal, stage }: JudgeRequest, ask: () => Promise<Opinion>): void {
    const begin = (): void => {
      const opinion = ask();
      this.#lastActivityMs = this.world.clock.nowMs;
      this.world.clock.after(JUDGE_MS, () =>
        this.#due.push(async () =>
          this.world.peer(auditor).step({ kind: 'judged', proposal, stage, opinion: await opinion }),
        ),
      );
    };
    const key = `${auditor}/${proposal}`;
    if (stage === 'pool' && !this.#votes.has(key)) this.#spotChecks.set(key, begin);
    else begin();
  }

  /** Lets every spot check and every vote end. */
  async finish(): Promise<void> {
    while (this.#running || this.#spotChecks.size > 0) {
      if (!this.#running) for (const key of this.#spotChecks.keys()) this.#beginSpotCheck(key);
      this.#running ??= this.#run();
      await this.#running;
    }
  }

  #beginSpotCheck(key: string): void {
    this.#spotChecks.get(key)?.();
    this.#spotChecks.delete(key);
  }

  async #run(): Promise<void> {
    try {
      do {
        // Programs that were woken together get into the same batch.
        await nextTurn();
        for (const [member, input] of this.#inputs.splice(0)) {
          if (input.kind === 'submit') this.#undecided++;
          this.world.peer(member).step(input);
        }
        await this.#settle();
        for (const [member, event] of this.#events.splice(0)) this.listener.event(member, event);
      } while (this.#inputs.length > 0);
    } catch (error) {
      this.listener.failed(error);
    }
    this.#running = undefined;
  }

  async #settle(): Promise<void> {
    const { clock } = this.world;
    const endMs = clock.nowMs + AUDIT_TIMEOUT_MS;
    while (this.#undecided > 0 || clock.nowMs - this.#lastActivityMs < QUIET_MS) {
      if (clock.nowMs > endMs) throw new Error('An audit in the simulator did not end.');
      clock.runUntil(() => this.#due.length > 0, QUIET_MS);
      await this.#due.shift()?.();
    }
  }
}
