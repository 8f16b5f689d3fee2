/** One try at a step: the handler's tool calls, and then its output. */
import { DeclinedError, type Delivery, type Receipt, type SignedTask } from '@venire/node';
import {
  InputError,
  type Output,
  type State,
  type Tier,
  type ToolCall,
  type Verdict,
} from '@venire/protocol';
import type { AgentHandler, Turn } from './agent-handler.ts';
import type { Hooks } from './hooks.ts';
import { isSameInput } from './same-input.ts';
import type { ToolSpec } from './tools.ts';
import type { TraceEvent } from './trace.ts';
import type { Transport } from './transport.ts';
import type { RunContext } from './turn-types.ts';

/** An output, or a call with side effects, that did not get through. */
export class Stopped extends Error {
  override readonly name: string = 'Stopped';

  constructor(
    readonly state: Exclude<State, 'committed'> | 'withheld',
    readonly output: Output,
    readonly verdict?: Verdict,
    reason = `The audit ended as ${state}.`,
  ) {
    super(reason);
  }
}

/** What the tries at one step share. */
export interface Step extends Pick<RunContext, 'spoilt'> {
  post: Transport;
  hooks: Hooks;
  record(event: TraceEvent): void;
  task: string | SignedTask;
  tier?: Tier;
  /** Evidence on the actor's own word. */
  testimony: unknown[];
  cited: Delivery[];
  /** Of the calls with side effects that have been made. */
  effects: Receipt[];
}

export class Attempt {
  readonly turn: Turn;
  readonly receipts: Receipt[];
  readonly notes: unknown[] = [];
  /** The effects of earlier tries that this one has not asked for again. */
  readonly #made: Receipt[];
  #lastEffect: Promise<unknown> = Promise.resolve();
  readonly #calls: Promise<unknown>[] = [];
  /** What ends this try, even if the handler catches it. */
  #failure: { error: unknown } | undefined;
  #isOver = false;

  constructor(
    private readonly step: Step,
    given: Omit<Turn, 'used' | 'use' | 'note' | 'spend'>,
  ) {
    this.receipts = [...step.effects];
    this.#made = [...step.effects];
    this.turn = {
      ...given,
      used: step.effects.map(({ tool, input, output }) => ({ tool, input, result: output })),
      use: (tool, input) => {
        const result = this.#use(tool, input);
        const ended = result.catch((error) => {
          // A handler may do without a look-up that failed, but not miss a stop or its own mistake.
          if (error instanceof Stopped || error instanceof InputError) this.#failure ??= { error };
        });
        this.#calls.push(ended);
        return result;
      },
      note: (evidence) => void this.notes.push(evidence),
      spend: (tokens, by) => step.record({ kind: 'model', ...this.#place, tokens, by }),
    };
  }

  /** The `lookups` are made before the handler begins. */
  async run(
    handler: AgentHandler,
    lookups: ToolCall[] = [],
  ): Promise<{ text: string; verdict: Verdict } | Stopped> {
    const { hooks, tier } = this.step;
    const { turn } = this;
    try {
      turn.signal?.throwIfAborted();
      await this.#withholdIfSpoilt({ text: '', calls: [] });
      for (const { tool, input } of lookups) await turn.use(tool, input);
      const thought = await this.#think(handler);
      const text = (await hooks.output?.(thought, turn)) ?? thought;
      if (typeof text !== 'string') return this.#withhold({ text: thought, calls: [] }, text.veto);
      return { text, verdict: await this.#propose({ text, calls: [] }, turn.to, turn.step, tier) };
    } catch (error) {
      if (error instanceof Stopped) return error;
      throw error;
    }
  }

  get #place(): Pick<Turn, 'agent' | 'step' | 'attempt'> {
    const { agent, step, attempt } = this.turn;
    return { agent, step, attempt };
  }

  /** Ends only when its calls have, or a retry would not know of an effect that was under way. */
  async #think(handler: AgentHandler): Promise<string> {
    let thought = '';
    try {
      thought = await handler((await this.step.hooks.turn?.(this.turn)) ?? this.turn);
    } catch (error) {
      this.#failure ??= { error };
    }
    // The iterator also visits the calls that are made meanwhile.
    for (const call of this.#calls) await call;
    this.#isOver = true;
    this.#throwIfFailed();
    return thought;
  }

  #throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  async #use(name: string, asked: string): Promise<string> {
    const { hooks, record } = this.step;
    const { turn } = this;
    const tool = turn.tools.find((one) => one.name === name);
    if (!tool) throw new InputError(`${turn.agent} has no tool "${name}".`);
    if (typeof asked !== 'string')
      throw new InputError(`Give ${name} its arguments as text, such as JSON.stringify({ … }).`);
    this.#throwIfFailed();
    if (this.#isOver) throw new InputError(`${turn.agent} called ${name} after its turn.`);
    const input = (await hooks.toolInput?.({ tool: name, input: asked }, turn)) ?? asked;
    if (typeof input !== 'string') {
      this.#withhold({ text: '', calls: [{ tool: name, input: asked }] }, input.veto);
      return input.veto;
    }
    const call = { tool: name, input: input.toWellFormed() };
    const made = this.#made.findIndex(
      (receipt) => receipt.tool === name && isSameInput(receipt.input, call.input),
    );
    const [earlier] = made < 0 ? [] : this.#made.splice(made, 1);
    const { output } = earlier ?? (await this.#call(tool, call.input));
    const result = (await hooks.toolResult?.(output, call, turn)) ?? output;
    if (!earlier) {
      turn.used.push({ ...call, result });
      record({ kind: 'tool', ...this.#place, ...call, output, result });
    }
    return result;
  }

  async #call({ name: tool, host, sideEffects }: ToolSpec, input: string): Promise<Receipt> {
    const { post, effects } = this.step;
    const { run, step, signal } = this.turn;
    const output = { text: '', calls: [{ tool, input }] };
    if (sideEffects) {
      // One at a time, since each is numbered by those before it and has their receipts as evidence.
      const made = this.#lastEffect.then(async () => {
        this.#throwIfFailed();
        await this.#propose(output, [host], `${step}/${effects.length + 1}`, 'pool');
        await this.#withholdIfSpoilt(output);
        signal?.throwIfAborted();
        const receipt = await post.call(host, { run, tool, input }).catch(async (error) => {
          // Its host refuses a call that was tainted on the way.
          await this.#withholdIfSpoilt(output);
          throw error;
        });
        effects.push(receipt);
        this.receipts.push(receipt);
        return receipt;
      });
      this.#lastEffect = made.catch((error) => {
        this.#failure ??= { error };
      });
      return made;
    }
    await this.#withholdIfSpoilt(output);
    const receipt = await post.call(host, { run, tool, input });
    this.receipts.push(receipt);
    return receipt;
  }

  /** Throws `Stopped` unless it is committed. */
  async #propose(output: Output, to: string[], step: string, tier: Tier | undefined): Promise<Verdict> {
    const { post, record, task, testimony, cited } = this.step;
    const { run, signal, correcting, tools, history } = this.turn;
    await this.#withholdIfSpoilt(output);
    const schemas = tools
      .filter(({ name, parameters }) => parameters && output.calls.some(({ tool }) => tool === name))
      .map(({ name, parameters }) => ({ kind: 'schema', tool: name, schema: parameters }));
    const evidence = [...schemas, ...testimony, ...cited, ...this.notes, ...this.receipts];
    const verdict = await post
      .send({ to, run, step, tier, task, evidence, output, signal })
      .catch((error) => {
        const ownFault = error instanceof DeclinedError && ['oversized', 'suspended'].includes(error.code);
        throw ownFault ? this.#withhold(output, error.message) : error;
      });
    const parents = cited.map(({ proposal }) => proposal);
    const recalled = history.map(({ proposal }) => proposal).filter((id) => !parents.includes(id));
    record({ kind: 'proposed', ...this.#place, step, to, output, parents, recalled, verdict, correcting });
    if (verdict.state !== 'committed') throw new Stopped(verdict.state, output, verdict);
    return verdict;
  }

  async #withholdIfSpoilt(output: Output): Promise<void> {
    const { history, inputs } = this.turn;
    const spoilt = await this.step.spoilt();
    if ([...history, ...inputs].some(({ proposal }) => spoilt.includes(proposal)))
      throw this.#withhold(output, 'It rests on an output that has been revoked.');
  }

  #withhold(output: Output, reason: string): Stopped {
    this.step.record({ kind: 'withheld', ...this.#place, output, reason });
    return new Stopped('withheld', output, undefined, reason);
  }
}
