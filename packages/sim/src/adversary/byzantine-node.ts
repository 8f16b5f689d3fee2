import {
  type Bundle,
  type Core,
  type CoreDeps,
  type Entry,
  type Event,
  emptyBundle,
  type Header,
  type Input,
  type JudgeRequest,
  type Ledger,
  type MemberIndex,
  noWork,
  type Opinion,
  type Roster,
  type Sendable,
  type Signer,
  type Verifier,
  type Work,
} from '@venire/protocol';
import type { Random } from '../random.ts';
import type { Coalition } from './coalition.ts';

/** One way to misbehave. Whatever it leaves out is done as an honest peer would do it. */
export interface Tactic {
  /** What the core is given in place of an input. */
  hear?(input: Input): Input;
  /** An opinion to give without asking the judge. */
  judge?(request: JudgeRequest): Opinion | undefined;
  /** Comes before `intercept` for the messages of the same step. */
  notice?(event: Event): void;
  /** Returns true to keep the core's message from leaving. Gossip counts as addressed to every other auditor. */
  intercept?(message: Sendable, to: MemberIndex[]): boolean;
}

export interface Behaviour {
  role: 'auditor' | 'agent';
  summary: string;
  /** `fire` is called each time that the tactic departs from the protocol. */
  tactic(mole: ByzantineNode, fire: () => void): Tactic;
}

/** A real core with tactics between it and its host. It asks nothing of the host that an honest core does not. */
export class ByzantineNode implements Core {
  readonly roster: Roster;
  readonly self: MemberIndex;
  readonly signer: Signer;
  readonly verifier: Verifier;
  readonly ledger: Ledger;
  readonly random: Random;
  readonly #tactics: Tactic[];
  /** By timer id. These count down from -1, so they never meet the core's. */
  readonly #plans = new Map<number, () => Input | undefined>();
  #lastTimer = 0;
  #work = noWork();

  constructor(
    private readonly core: Core,
    { signer, verifier, ledger }: CoreDeps,
    readonly cabal: Coalition,
    tactics: (mole: ByzantineNode) => Tactic[],
  ) {
    this.roster = signer.roster;
    this.self = signer.self;
    this.signer = signer;
    this.verifier = verifier;
    this.ledger = ledger;
    this.random = cabal.random;
    this.#tactics = tactics(this);
  }

  step(input: Input, nowMs: number): Work {
    const given =
      input.kind === 'expired' && input.timer < 0
        ? this.#carryOut(input.timer)
        : this.#tactics.reduce((heard, tactic) => tactic.hear?.(heard) ?? heard, input);
    if (given) this.#censor(this.core.step(given, nowMs));
    const work = this.#work;
    this.#work = noWork();
    return work;
  }

  send(to: MemberIndex[], message: Sendable): void {
    const others = to.filter((member) => member !== this.self);
    if (others.length > 0) this.#work.send.push({ to: others, message });
  }

  sendVote(to: MemberIndex[], header: Header, parts: Partial<Bundle>): void {
    this.send(to, { kind: 'vote', header, repeat: false, bundle: { ...emptyBundle(), ...parts } });
  }

  store(entry: Entry): void {
    this.#work.store.push(entry);
  }

  after(delayMs: number, action: () => void): void {
    this.#plan(delayMs, () => void action());
  }

  /** Gives the core an input of the mole's own making. It takes a step of its own, so the ledger is up to date. */
  feed(input: Input): void {
    this.#plan(0, () => input);
  }

  #plan(delayMs: number, plan: () => Input | undefined): void {
    const id = --this.#lastTimer;
    this.#plans.set(id, plan);
    this.#work.timers.push({ id, delayMs, purpose: 'pace' });
  }

  #carryOut(timer: number): Input | undefined {
    const plan = this.#plans.get(timer);
    this.#plans.delete(timer);
    return plan?.();
  }

  #censor({ store, send, judge, timers, events }: Work): void {
    const work = this.#work;
    work.store.push(...store);
    work.timers.push(...timers);
    work.events.push(...events);
    for (const event of events) for (const tactic of this.#tactics) tactic.notice?.(event);
    for (const request of judge) {
      const opinion = this.#ownOpinion(request);
      if (opinion) this.feed({ kind: 'judged', proposal: request.proposal, stage: request.stage, opinion });
      else work.judge.push(request);
    }
    for (const outgoing of send) {
      const to =
        outgoing.to === 'gossip' ? this.roster.auditors.filter((one) => one !== this.self) : outgoing.to;
      if (!this.#tactics.some((tactic) => tactic.intercept?.(outgoing.message, to))) work.send.push(outgoing);
    }
  }

  #ownOpinion(request: JudgeRequest): Opinion | undefined {
    for (const tactic of this.#tactics) {
      const opinion = tactic.judge?.(request);
      if (opinion) return opinion;
    }
    return undefined;
  }
}

/** For a tactic that acts once on each proposal, or each round: true only the first time that it is given a key. */
export function firstTime(): (key: string) => boolean {
  const seen = new Set<string>();
  return (key) => seen.size < seen.add(key).size;
}
