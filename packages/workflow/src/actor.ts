import type { Delivery, Receipt } from '@venire/node';
import { MAX_PARENTS, type ProposalId } from '@venire/protocol';
import type { AgentHandler, Message, Rejection } from './agent-handler.ts';
import { Attempt, type AttemptResult, Stopped } from './attempt.ts';
import { Mailbox } from './mailbox.ts';
import type { Transport } from './transport.ts';
import type { CorrectionRequest, Role, RunContext, Step, TurnRequest, TurnResult } from './turn-types.ts';

/** One agent in one run. */
export class Actor {
  readonly name: string;
  readonly #mailbox: Mailbox;
  readonly #stopWatching: () => void;
  #memory: { message: Message; delivery?: Delivery }[] = [];
  #steps = 0;

  constructor(
    readonly transport: Transport,
    private readonly role: Role,
    readonly context: RunContext,
  ) {
    this.name = transport.name;
    this.#mailbox = Mailbox.of(transport);
    this.#stopWatching = this.#mailbox.onRevoked((proposal) => context.record({ kind: 'revoked', proposal }));
  }

  /** Reads its messages, runs the handler and proposes the output. After a rejection it does what the policy says. */
  async act(request: TurnRequest): Promise<TurnResult> {
    const { name: agent, role, context } = this;
    const { to = [], read = [], task = context.task, handler = role.handler, instruction, tier } = request;
    const id = `${agent}/${++this.#steps}`;
    const arrived = await Promise.all(
      read.map((proposal) => this.#mailbox.collect(proposal, context.signal)),
    );
    if (!arrived.every((delivery) => delivery !== undefined))
      return {
        agent,
        step: id,
        state: 'withheld',
        reason: 'A message that it was to read has been revoked.',
      };

    const history = this.#trimHistory(MAX_PARENTS - arrived.length, await context.tainted());
    const inputs = arrived.map((delivery) => this.#remember(delivery));
    const ownOutputs = history
      .filter(({ from }) => from === agent && !context.rules.policy.attestedEvidence)
      .map(({ text }) => ({ kind: 'message', role: 'assistant', text }));
    const ownEvidence = [...(role.evidence ?? []), ...(request.evidence ?? []), ...ownOutputs];
    const cited = this.#memory.flatMap(({ delivery }) => delivery ?? []);
    const step = { id, to, instruction, history, inputs, task, tier, ownEvidence, cited };
    const result = await this.#runStep(step, handler);
    if (result.state === 'committed') {
      this.#memory.push({ message: { from: agent, text: result.text, proposal: result.proposal } });
    }
    return result;
  }

  /** As the inspector, rewrites an output once and proposes that as its own at tier `pool`. */
  async correct({ author, step, rejection, lookups }: CorrectionRequest): Promise<TurnResult> {
    const repeated = lookups.map(({ tool, host }) => ({ name: tool, host }));
    // The inspector must not cause the side effects that the author was not trusted with.
    const tools = (this.role.tools ?? []).filter(({ sideEffects }) => !sideEffects);
    const given = { rejections: [rejection], correcting: author, tools: [...tools, ...repeated] };
    const attempt = new Attempt(this, { ...step, tier: 'pool' }, [], given);
    const result = await attempt.run((turn) => this.role.handler({ ...turn, tools }), lookups);
    return this.#resultOf(author, step.id, result);
  }

  /** Leaves the run. The transport stays open. */
  close(): void {
    this.#stopWatching();
    this.#mailbox.discard(this.context.run);
  }

  async #runStep(step: Step, handler: AgentHandler): Promise<TurnResult> {
    const { policy, retries } = this.context.rules;
    const { tools = [] } = this.role;
    const rejections: Rejection[] = [];
    const effects: Receipt[] = [];
    for (;;) {
      const attempt = new Attempt(this, step, effects, { rejections: [...rejections], tools });
      const result = await attempt.run(handler);
      // Only a rejection says that the output is at fault. After an outage, another output would do no better.
      if (result instanceof Stopped && result.verdict?.state === 'rejected') {
        const rejection = { output: result.output, feedback: this.transport.feedback(result.verdict) };
        if (policy.onReject === 'retry' && rejections.push(rejection) <= retries) continue;
        if (policy.onReject === 'correct' && result.output.calls.length === 0) {
          return this.#askInspector(step, rejection, attempt);
        }
      }
      return this.#resultOf(this.name, step.id, result);
    }
  }

  #askInspector(step: Step, rejection: Rejection, { receipts, effects }: Attempt): Promise<TurnResult> {
    const author = this.name;
    const lookups = receipts.flatMap(({ tool, input }) => {
      const spec = this.role.tools?.find(({ name }) => name === tool);
      return spec && !spec.sideEffects ? { tool, input, host: spec.host } : [];
    });
    // A result under a hosted tool's own name needs the producer's receipt, and these receipts are the author's.
    const done = effects.map(({ tool, input, output }) => ({ tool: `${tool} by ${author}`, input, output }));
    const told = effects.map(
      ({ tool, input, output }) => `${tool} was called with ${input}, and answered:\n${output}`,
    );
    const instruction = [step.instruction ?? [], told].flat().join('\n\n');
    const ownEvidence = [...step.ownEvidence, ...done];
    return this.context.correct({ author, step: { ...step, instruction, ownEvidence }, rejection, lookups });
  }

  #resultOf(agent: string, step: string, result: AttemptResult): TurnResult {
    if (result instanceof Stopped) return { agent, step, state: result.state, reason: result.message };
    return { agent, step, state: 'committed', ...result, by: this.name };
  }

  /** Forgets tainted messages and those beyond the limit, since an output must not rest on what it cannot cite. */
  #trimHistory(maxDeliveries: number, tainted: ProposalId[]): Message[] {
    if (this.role.forgetful) this.#memory = [];
    this.#memory = this.#memory.filter(({ message }) => !tainted.includes(message.proposal));
    while (this.#memory.filter(({ delivery }) => delivery).length > Math.max(0, maxDeliveries))
      this.#memory.shift();
    return this.#memory.map(({ message }) => message);
  }

  #remember(delivery: Delivery): Message {
    const { from, step, output, proposal } = delivery;
    // A correction keeps the step that it replaces, which starts with its author's name.
    const author = from === this.context.rules.inspector ? step.split('/')[0] : from;
    const message = { from: author ?? from, text: output.text, proposal };
    this.#memory.push({ message, delivery });
    return message;
  }
}
