import { isDeepStrictEqual } from 'node:util';
import type { Cluster, Processes } from '@venire/admin';
import { openMemberDir, SignedTask } from '@venire/node';
import { assert, Signer, signRequest, UnavailableError } from '@venire/protocol';
import pTimeout from 'p-timeout';
import type { TurnRunner } from '../declared/scheduler.ts';
import { REQUESTER, TOOL_HOST } from '../declared/schema.ts';
import { type Workflow, workersOf } from '../declared/workflow.ts';
import { type TraceEvent, taintedIn } from '../trace.ts';
import type { TurnRequest, TurnResult } from '../turn-types.ts';
import { type Channel, openChannel } from './channel.ts';
import type { ParentMethods, WorkerMethods } from './worker.ts';

/** It only ends a hang. Many processes may be starting on few cores. */
const START_TIMEOUT_MS = 120_000;

/** A workflow's agents, each in a process that calls `runWorker`. If one ends, the run is halted. */
export class WorkerPool implements TurnRunner {
  readonly trace: TraceEvent[] = [];
  readonly #workers = new Map<string, Channel<WorkerMethods>>();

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
      tainted: () => taintedIn(this.trace),
      correct: (request) => this.#worker(workflow.config.inspector).correct(request),
    };
    for (const name of [...workersOf(workflow), ...(workflow.tools.length > 0 ? [TOOL_HOST] : [])]) {
      const { child, ended } = processes.start(name, cluster.homeOf({ name }));
      void ended.then((error) => halt.abort(error));
      this.#workers.set(name, openChannel<WorkerMethods>(child, methods));
    }
    const message = new UnavailableError(`The agents did not all start within ${START_TIMEOUT_MS / 1000} s.`);
    const begun = Promise.all([...this.#workers.values()].map((worker) => worker.begin(task)));
    await pTimeout(begun, { milliseconds: START_TIMEOUT_MS, message, signal: halt.signal });
  }

  turn(agent: string, request: TurnRequest): Promise<TurnResult> {
    return this.#worker(agent).act(request);
  }

  #worker(name: string | undefined): Channel<WorkerMethods> {
    const worker = this.#workers.get(name ?? '');
    assert(worker, `${name} has a process`);
    return worker;
  }

  #record(event: TraceEvent): void {
    // Every party to a proposal reports its revocation.
    if (event.kind === 'revoked' && this.trace.some((old) => isDeepStrictEqual(old, event))) return;
    this.trace.push(event);
    this.onEvent?.(event);
  }
}
