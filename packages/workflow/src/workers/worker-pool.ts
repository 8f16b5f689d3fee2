import type { Cluster, Processes } from '@venire/admin';
import { openMemberDir, SignedTask } from '@venire/node';
import { assert, Signer, signRequest, UnavailableError } from '@venire/protocol';
import type { Players } from '../declared/scheduler.ts';
import { REQUESTER, TOOL_HOST } from '../declared/schema.ts';
import { type Workflow, workersOf } from '../declared/workflow.ts';
import { spoiltIn, type TraceEvent } from '../trace.ts';
import type { TurnRequest, TurnResult } from '../turn-types.ts';
import { Channel } from './channel.ts';
import type { MemberMethods, ParentMethods } from './worker.ts';

/** It only ends a hang. Many processes may be starting on few cores. */
const START_MS = 120_000;

/** A workflow's agents, each in a process that calls `joinCrew`. If one ends, the run is halted. */
export class WorkerPool implements Players {
  readonly trace: TraceEvent[] = [];
  readonly #members = new Map<string, Channel<MemberMethods>>();

  constructor(
    readonly id: string,
    private readonly workflow: Workflow,
    private readonly halt: AbortController,
    private readonly onEvent?: (event: TraceEvent) => void,
  ) {}

  /** Resolves when every agent has joined the cluster and holds the signed input. */
  async start(cluster: Cluster, processes: Processes, input: string): Promise<void> {
    const { workflow, halt, id } = this;
    const { roster, self, secrets } = await openMemberDir(cluster.homeOf({ name: REQUESTER }));
    const request = signRequest(new Signer(roster, self.index, secrets.identity), id, input);
    const task = new SignedTask(input, id, REQUESTER, request.bytes);
    const methods: ParentMethods = {
      record: (event) => this.#record(event),
      spoilt: () => spoiltIn(this.trace),
      refer: (referral) => this.#member(workflow.config.inspector).ask('correct', referral),
    };
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    for (const name of [...workersOf(workflow), ...(workflow.tools.length > 0 ? [TOOL_HOST] : [])]) {
      const { child, ended } = processes.start(name, cluster.homeOf({ name }));
      void ended.then((error) => {
        halt.abort(error);
        reject(error);
      });
      this.#members.set(name, new Channel(child, methods));
    }
    const late = new UnavailableError(`The agents did not all start within ${START_MS / 1000} s.`);
    const timer = setTimeout(reject, START_MS, late);
    Promise.all([...this.#members.values()].map((member) => member.ask('begin', task))).then(resolve, reject);
    await promise.finally(() => clearTimeout(timer));
  }

  turn(agent: string, cue: TurnRequest): Promise<TurnResult> {
    return this.#member(agent).ask('act', cue);
  }

  #member(name: string | undefined): Channel<MemberMethods> {
    const member = this.#members.get(name ?? '');
    assert(member, `${name} has a process`);
    return member;
  }

  #record(event: TraceEvent): void {
    // Each party to a proposal tells of its revocation.
    const repeats = (old: TraceEvent): boolean =>
      old.kind === 'revoked' && event.kind === 'revoked' && old.proposal === event.proposal;
    if (this.trace.some(repeats)) return;
    this.trace.push(event);
    this.onEvent?.(event);
  }
}
