import { type Delivery, SignedTask } from '@venire/node';
import { MAX_PARENTS, type ProposalId } from '@venire/protocol';
import type { AgentHandler, Message, Rejection, Turn } from './agent-handler.ts';
import { Attempt, type Step, Stopped } from './attempt.ts';
import { Mailbox } from './mailbox.ts';
import type { Transport } from './transport.ts';
import type {
  CorrectionRequest,
  Role,
  RunContext,
  StepInput,
  TurnRequest,
  TurnResult,
} from './turn-types.ts';

/** One agent in one run. */
export class Actor {
  readonly name: string;
  readonly #mailbox: Mailbox;
  readonly #stopWatching: () => void;
  #memory: { message: Message; delivery?: Delivery }[] = [];
  #steps = 0;

  constructor(
    private readonly post: Transport,
    private readonly role: Role,
    private readonly setting: RunContext,
  ) {
    this.name = post.name;
    this.#mailbox = Mailbox.of(post);
    this.#stopWatching = this.#mailbox.watchRevocations((proposal) =>
      setting.record({ kind: 'revoked', proposal }),
    );
  }

  /** Reads, thinks and proposes, and after a rejection does what the policy says. */
  async act(cue: TurnRequest = {}): Promise<TurnResult> {
    const { name: agent, role, setting } = this;
    const { to = [], read = [], task = setting.task, handler = role.handler, instruction, tier } = cue;
    const id = `${agent}/${++this.#steps}`;
    const arrived = await Promise.all(read.map((one) => this.#mailbox.collect(one, setting.signal)));
    if (!arrived.every((delivery) => delivery !== undefined)) {
      return {
        agent,
        step: id,
        state: 'withheld',
        reason: 'A message that it was to read has been revoked.',
      };
    }
    const history = this.#recall(MAX_PARENTS - arrived.length, await setting.spoilt());
    const inputs = arrived.map((delivery) => this.#hear(delivery));
    const own = history.filter(({ from }) => from === agent);
    const testimony = [
      ...(role.evidence ?? []),
      ...(cue.evidence ?? []),
      ...(setting.rules.policy.attestedEvidence ? [] : own).map(({ text }) => ({
        kind: 'message',
        role: 'assistant',
        text,
      })),
    ];
    const cited = this.#memory.flatMap(({ delivery }) => delivery ?? []);
    const step = this.#step({ task, tier, testimony, cited });
    const outcome = await this.#persevere(step, { step: id, to, instruction, history, inputs }, handler);
    if (outcome.state === 'committed') {
      this.#memory.push({ message: { from: agent, text: outcome.text, proposal: outcome.proposal } });
    }
    return outcome;
  }

  /** As the inspector: rewrites an output, once, and proposes that as its own at tier `pool`. */
  async correct({
    author,
    rejection,
    lookups,
    task,
    testimony,
    cited,
    ...brief
  }: CorrectionRequest): Promise<TurnResult> {
    const repeated = lookups.map(({ tool, host }) => ({ name: tool, host }));
    // It has no business causing what the author was not trusted to.
    const tools = (this.role.tools ?? []).filter(({ sideEffects }) => !sideEffects);
    const step = this.#step({ task, tier: 'pool', testimony, cited });
    const attempt = this.#attempt(step, brief, {
      rejections: [rejection],
      correcting: author,
      tools: [...tools, ...repeated],
    });
    const result = await attempt.run((turn) => this.role.handler({ ...turn, tools }), lookups);
    return this.#outcome(author, brief.step, result);
  }

  /** Sends a sentry commit that it produced or received to the pool. A rejection enters the trace as `revoked`. */
  challenge(proposal: ProposalId): void {
    this.post.challenge(proposal);
  }

  /** Ends its part in the run. The post stays open. */
  close(): void {
    this.#stopWatching();
    this.#mailbox.discard(this.setting.run);
  }

  async #persevere(step: Step, brief: StepInput, handler: AgentHandler): Promise<TurnResult> {
    const { policy, retries } = this.setting.rules;
    const { tools = [] } = this.role;
    const rejections: Rejection[] = [];
    for (;;) {
      const attempt = this.#attempt(step, brief, { rejections: [...rejections], tools });
      const result = await attempt.run(handler);
      // Only a rejection says that the output is at fault. After an outage, another would fare no better.
      if (result instanceof Stopped && result.verdict?.state === 'rejected') {
        const rejection = { output: result.output, feedback: this.post.feedback(result.verdict) };
        if (policy.onReject === 'retry' && rejections.push(rejection) <= retries) continue;
        if (policy.onReject === 'correct' && result.output.calls.length === 0) {
          return this.setting.refer(this.#referral(step, brief, attempt, rejection));
        }
      }
      return this.#outcome(this.name, brief.step, result);
    }
  }

  #referral(
    { task, testimony, cited, effects }: Step,
    brief: StepInput,
    attempt: Attempt,
    rejection: Rejection,
  ): CorrectionRequest {
    const lookups = attempt.receipts.flatMap(({ tool, input }) => {
      const spec = this.role.tools?.find(({ name }) => name === tool);
      return spec && !spec.sideEffects ? { tool, input, host: spec.host } : [];
    });
    // The receipts are the author's, and under a hosted tool's own name a result needs the producer's.
    const done = effects.map(({ tool, input, output }) => ({
      tool: `${tool} by ${this.name}`,
      input,
      output,
    }));
    const told = effects.map(
      ({ tool, input, output }) => `${tool} was called with ${input}, and answered:\n${output}`,
    );
    return {
      ...brief,
      instruction: [brief.instruction ?? [], told].flat().join('\n\n'),
      author: this.name,
      rejection,
      lookups,
      task,
      testimony: [...testimony, ...attempt.notes, ...done],
      cited,
    };
  }

  #step(own: Pick<Step, 'task' | 'tier' | 'testimony' | 'cited'>): Step {
    const { hooks = {}, record, spoilt } = this.setting;
    return { ...own, post: this.post, hooks, record, spoilt, effects: [] };
  }

  #attempt(step: Step, brief: StepInput, own: Pick<Turn, 'rejections' | 'tools' | 'correcting'>): Attempt {
    const { run, signal } = this.setting;
    const task = step.task instanceof SignedTask ? step.task.text : step.task;
    const attempt = own.rejections.length + 1;
    return new Attempt(step, { ...brief, ...own, run, agent: this.name, attempt, task, signal });
  }

  #outcome(agent: string, step: string, result: Awaited<ReturnType<Attempt['run']>>): TurnResult {
    if (result instanceof Stopped) return { agent, step, state: result.state, reason: result.message };
    return {
      agent,
      step,
      state: 'committed',
      text: result.text,
      proposal: result.verdict.proposal,
      by: this.name,
    };
  }

  /** Forgets what is spoilt, and the oldest until so many deliveries are left: what it cannot cite, it must not rest on. */
  #recall(deliveries: number, spoilt: ProposalId[]): Message[] {
    if (this.role.forgetful) this.#memory = [];
    this.#memory = this.#memory.filter(({ message }) => !spoilt.includes(message.proposal));
    while (this.#memory.filter(({ delivery }) => delivery).length > Math.max(0, deliveries))
      this.#memory.shift();
    return this.#memory.map(({ message }) => message);
  }

  #hear(delivery: Delivery): Message {
    const { from, step, output, proposal } = delivery;
    // A correction keeps the step that it replaces, which starts with its author's name.
    const author = from === this.setting.rules.inspector ? step.split('/')[0] : from;
    const message = { from: author ?? from, text: output.text, proposal };
    this.#memory.push({ message, delivery });
    return message;
  }
}
