import { randomUUID } from 'node:crypto';
import { InputError, type ProposalId } from '@venire/protocol';
import { Actor } from './actor.ts';
import { proposalsIn, type TraceEvent, taintedIn } from './trace.ts';
import type { Transport } from './transport.ts';
import type { RejectionRules, Role, RunContext, TurnRequest, TurnResult } from './turn-types.ts';

/** Gives the agents of this process their transports. */
export interface RunEnvironment {
  transport(agent: string): Transport;
  rules: RejectionRules;
}

export interface RunOptions extends Pick<RunContext, 'task' | 'hooks' | 'signal'> {
  /** No two runs in one environment may share it. It defaults to a signed task's run, or else to a new id. */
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

  constructor({ transport, rules }: RunEnvironment, options: RunOptions) {
    const { id, task, roles, hooks, signal, onEvent } = options;
    this.id = id ?? (typeof task === 'string' ? randomUUID() : task.run);
    const context: RunContext = {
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
          context.record({ kind: 'revoked', proposal: event.verdict.proposal });
      },
      tainted: () => taintedIn(this.trace),
      correct: (request) => this.#actor(rules.inspector ?? 'inspector').correct(request),
    };
    for (const [name, role] of Object.entries(roles))
      this.#actors.set(name, new Actor(transport(name), role, context));
  }

  /**
   * By default the agent reads the untainted messages committed to it since its last turn, in the order in which
   * their turns began. Turns that begin together do not read each other's outputs.
   */
  async turn(agent: string, request: TurnRequest = {}): Promise<TurnResult> {
    const turn = ++this.#turns;
    const read = request.read ?? this.unread(agent);
    const left = this.#unread.get(agent)?.filter(({ proposal }) => !read.includes(proposal));
    this.#unread.set(agent, left ?? []);
    const result = await this.#actor(agent).act({ ...request, read });
    const { proposal } = result;
    for (const name of new Set(request.to)) {
      if (proposal) this.#unread.set(name, [...(this.#unread.get(name) ?? []), { turn, proposal }]);
    }
    return result;
  }

  unread(agent: string): ProposalId[] {
    const tainted = taintedIn(this.trace);
    return (this.#unread.get(agent) ?? [])
      .toSorted((a, b) => a.turn - b.turn)
      .map(({ proposal }) => proposal)
      .filter((proposal) => !tainted.includes(proposal));
  }

  /** The transports stay open for other runs. */
  close(): void {
    for (const actor of this.#actors.values()) actor.close();
  }

  #actor(name: string): Actor {
    const actor = this.#actors.get(name);
    if (!actor) throw new InputError(`"${name}" has no role in this run.`);
    return actor;
  }

  /** Every party to a proposal reports its revocation, and a transport reports it to all its runs. */
  #isNews(proposal: ProposalId): boolean {
    if (this.#revoked.has(proposal)) return false;
    this.#revoked.add(proposal);
    return proposalsIn(this.trace).some(({ verdict }) => verdict.proposal === proposal);
  }
}
