import { randomUUID } from 'node:crypto';
import {
  type Event,
  InputError,
  label,
  type MemberIndex,
  type MessageOf,
  messageOf,
  type ToolResult,
  UnavailableError,
} from '@venire/protocol';
import type { Node } from '../node.ts';
import { agentNamed, Receipt } from './messages.ts';
import type { Submissions } from './submissions.ts';

const CALL_TIMEOUT_MS = 30_000;
const MAX_RUNNING_PER_CALLER = 64;

export interface ToolRequest {
  caller: string;
  run: string;
  tool: string;
  input: string;
}

export type ToolCalling = Omit<ToolRequest, 'caller'> & { signal?: AbortSignal };

/** For tools without side effects. One with side effects is a proposal at tier `pool`, with its host as recipient. */
export type ToolHandler = (request: ToolRequest) => string | Promise<string>;

interface Call extends PromiseWithResolvers<Receipt> {
  hostName: string;
  host: MemberIndex;
  request: MessageOf<'call'>;
  sent: boolean;
}

/** Calls to other agents' tools, and answers to calls on this agent's own. */
export class Tools {
  readonly #calls = new Map<string, Call>();
  readonly #running = new Map<MemberIndex, number>();
  #closed: Error | undefined;

  constructor(
    private readonly node: Pick<Node, 'home' | 'linked' | 'give'>,
    private readonly submissions: Submissions,
    private readonly handler: ToolHandler | undefined,
  ) {}

  async call(hostName: string, { run, tool, input, signal }: ToolCalling): Promise<Receipt> {
    signal?.throwIfAborted();
    if (this.#closed) throw this.#closed;
    const { roster, self } = this.node.home;
    const hosting = agentNamed(roster, hostName);
    if (!roster.agent(hosting).hosts.includes(tool))
      throw new InputError(`${hostName} does not host "${tool}".`);
    if (!roster.mayCall(self.index, tool))
      throw new InputError(`"${tool}" is not among the allowedTools of ${self.name}.`);
    if (!label.safeParse(run).success || !this.#fits(input)) {
      throw new InputError(`The run id or the input of this call to ${tool} is empty or too long.`);
    }
    await this.#awaitQuorum(self.index, hosting, signal);
    signal?.throwIfAborted();
    const host = agentNamed(this.node.home.roster, hostName);
    const request = {
      kind: 'call',
      call: randomUUID(),
      run: run.toWellFormed(),
      tool,
      input: input.toWellFormed(),
    } as const;
    const call = { ...Promise.withResolvers<Receipt>(), hostName, host, request, sent: false };
    const timer = setTimeout(
      () => call.reject(new UnavailableError(`${hostName} did not answer.`)),
      CALL_TIMEOUT_MS,
    );
    const abort = (): void => call.reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    this.#calls.set(request.call, call);
    this.onLink();
    try {
      return await call.promise;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      this.#calls.delete(request.call);
    }
  }

  /** Sends each call that has not gone out on its host's present link. */
  onLink(): void {
    const { linked } = this.node;
    for (const call of this.#calls.values()) {
      const up = linked.includes(call.host);
      if (up && !call.sent) this.node.give({ kind: 'call', host: call.host, request: call.request });
      call.sent = up;
    }
  }

  /** The tools have no side effects, so each open call is made again, to its host's new index. */
  onEpoch(): void {
    for (const call of this.#calls.values()) {
      call.host = this.node.home.roster.named(call.hostName)?.index ?? -1;
      call.sent = false;
    }
  }

  onEvent(event: Event): void {
    if (event.kind === 'called') void this.#serve(event.caller, event.request);
    if (event.kind === 'answered') this.#settle(event.host, event.answer);
  }

  close(reason: Error): void {
    this.#closed = reason;
    for (const { reject } of this.#calls.values()) reject(reason);
  }

  #fits(...texts: string[]): boolean {
    return Buffer.byteLength(texts.join('')) <= this.node.home.roster.policy.maxBodyBytes;
  }

  /** A call needs the auditors whenever an output from its caller to its host would. */
  async #awaitQuorum(caller: MemberIndex, host: MemberIndex, signal?: AbortSignal): Promise<void> {
    if (this.node.home.roster.tierFor(caller, [host]) !== 'direct')
      await this.submissions.awaitQuorum(signal);
  }

  async #serve(caller: MemberIndex, request: MessageOf<'call'>): Promise<void> {
    const { roster, self } = this.node.home;
    const running = this.#running.get(caller) ?? 0;
    let result: ToolResult;
    this.#running.set(caller, running + 1);
    try {
      if (!this.handler || running >= MAX_RUNNING_PER_CALLER) throw new Error('it is not taking calls');
      await this.#awaitQuorum(caller, self.index);
      const { run, tool, input } = request;
      const output = await this.handler({ caller: roster.member(caller).name, run, tool, input });
      result = this.#fits(input, output) ? { output } : { failure: 'its result is too large for a body' };
    } catch (error) {
      result = { failure: messageOf(error) };
    }
    this.#running.set(caller, (this.#running.get(caller) ?? 1) - 1);
    // Under another roster the caller's index may be another member's. The caller will ask again.
    if (roster === this.node.home.roster) this.node.give({ kind: 'answer', caller, request, result });
  }

  #settle(from: MemberIndex, answer: MessageOf<'receipt' | 'call-failed'>): void {
    const call = this.#calls.get(answer.kind === 'receipt' ? answer.receipt.call : answer.call);
    if (call?.host !== from) return;
    const { run, tool, input } = call.request;
    if (answer.kind === 'call-failed') {
      call.reject(new Error(`${tool} failed: ${answer.reason}`));
      return;
    }
    // A receipt for anything else would get this agent's output rejected.
    const { receipt } = answer;
    const sameCall = receipt.run === run && receipt.tool === tool && receipt.input === input;
    if (sameCall && receipt.signer === from && receipt.caller === this.node.home.self.index) {
      call.resolve(new Receipt(tool, input, receipt.output, receipt.bytes));
    } else {
      call.reject(new Error(`${tool} answered with a receipt for another call.`));
    }
  }
}
