import { randomUUID } from 'node:crypto';
import { InputError, type ProposalId } from '@venire/protocol';
import { Actor } from './actor.ts';
import { proposalsIn, spoiltIn, type TraceEvent } from './trace.ts';
import type { Transport } from './transport.ts';
import type { RejectionRules, Role, RunContext, TurnRequest, TurnResult } from './turn-types.ts';

/** A place where agents have posts in this process. */
export interface RunEnvironment {
  transport(agent: string): Transport;
  rules: RejectionRules;
}

export interface RunOptions extends Pick<RunContext, 'task' | 'hooks' | 'signal'> {
  /** No two runs in one place may share it. Left out, a signed task's run, or else a new one. */
  id?: string;
  /** By agent. Under `onReject: correct` the inspector needs one too. */
  roles: Record<string, Role>;
  onEvent?(event: TraceEvent): void;
}

/** The actors of one run in one process. The caller says whose turn it is, and when to stop. */
export class Run {
  readonly id: string;
  readonly trace: TraceEvent[] = [];
  readonly #actors = new Map<string, Actor>();
  readonly #unread = new Map<string, { turn: number; proposal: ProposalId }[]>();
  readonly #revoked = new Set<ProposalId>();
  #turns = 0;

  constructor({ transport, rules }: RunEnvironment, { id, task, roles, hooks, signal, onEvent }: RunOptions) {
    this.id = id ?? (typeof task === 'string' ? randomUUID() : task.run);
    const setting: RunContext = {
      run: this.id,
      task,
      rules,
      hooks,
      signal,
      record: (event) => {
        if (event.kind === 'revoked' && !this.#isNews(event.proposal)) return;
        this.trace.push(event);
        onEvent?.(event);
        // A revocation can overtake the verdict of the commit that it undoes.
        if (event.kind === 'proposed' && this.#revoked.delete(event.verdict.proposal))
          setting.record({ kind: 'revoked', proposal: event.verdict.proposal });
      },
      spoilt: () => spoiltIn(this.trace),
      refer: (referral) => this.actor(rules.inspector ?? 'inspector').correct(referral),
    };
    for (const [name, role] of Object.entries(roles))
      this.#actors.set(name, new Actor(transport(name), role, setting));
  }

  actor(name: string): Actor {
    const actor = this.#actors.get(name);
    if (!actor) throw new InputError(`"${name}" has no role in this run.`);
    return actor;
  }

  /**
   * Unless the cue says what to read, the agent reads what was committed to it since its last turn and still stands,
   * in the order in which those turns began. Turns that begin together do not hear each other.
   */
  async turn(agent: string, cue: TurnRequest = {}): Promise<TurnResult> {
    const turn = ++this.#turns;
    const read = cue.read ?? this.unread(agent);
    const left = this.#unread.get(agent)?.filter(({ proposal }) => !read.includes(proposal));
    this.#unread.set(agent, left ?? []);
    const outcome = await this.actor(agent).act({ ...cue, read });
    const { proposal } = outcome;
    for (const name of new Set(cue.to)) {
      if (proposal) this.#unread.set(name, [...(this.#unread.get(name) ?? []), { turn, proposal }]);
    }
    return outcome;
  }

  unread(agent: string): ProposalId[] {
    const spoilt = spoiltIn(this.trace);
    return (this.#unread.get(agent) ?? [])
      .toSorted((a, b) => a.turn - b.turn)
      .map(({ proposal }) => proposal)
      .filter((proposal) => !spoilt.includes(proposal));
  }

  /** The posts stay open for other runs. */
  close(): void {
    for (const actor of this.#actors.values()) actor.close();
  }

  /** Each party tells of a revocation, and a post tells all its runs. */
  #isNews(proposal: ProposalId): boolean {
    if (this.#revoked.has(proposal)) return false;
    this.#revoked.add(proposal);
    return proposalsIn(this.trace).some(({ verdict }) => verdict.proposal === proposal);
  }
}
