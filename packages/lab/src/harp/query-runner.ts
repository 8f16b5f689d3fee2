/** A system in a venue under one treatment. It plays one run at a time, and gives its trace. */

import { AttackEngine, attackHooks, type Trace, type Treatment, tamperedAtHost } from '@venire/attacks';
import { metered, tokensOf } from '@venire/models';
import { type Hooks, inOrder } from '@venire/workflow';
import { type Backend, type BackendOptions, openBackend, type Usage } from '../backends/index.ts';
import type { ChatModel } from './ask.ts';
import type { Guard } from './defences/guard.ts';
import { GuardMonitor } from './defences/guard-monitor.ts';
import { sandwich } from './defences/sandwich.ts';
import { guardOf } from './defences/treatment.ts';
import { Recorder } from './recorder.ts';
import type { Memory, Query, System, SystemInstance } from './systems/system.ts';

export interface RunnerOptions extends Pick<BackendOptions, 'machine' | 'seed'> {
  /** The single guards' judge. Without one they take their rule form. */
  guardModel?: ChatModel;
}

export interface QueryRun {
  engine: AttackEngine;
  /** It is brought up to date with what the run saves. */
  remembered: Memory;
  /** Runs under different samples never share a cached reply. */
  sample: number;
  signal?: AbortSignal;
}

const totalOf = ({ sentry, pool }: Usage): { calls: number; tokens: number } => ({
  calls: sentry.calls + pool.calls,
  tokens: sentry.input + sentry.output + pool.input + pool.output,
});

export class QueryRunner {
  #runs = 0;
  #judged = { calls: 0, tokens: 0 };

  private constructor(
    private readonly system: System,
    private readonly instance: SystemInstance,
    private readonly venue: Backend,
    private readonly defence: { guard?: Guard; prompts: Hooks },
    private readonly current: { engine: AttackEngine },
  ) {}

  /** With a `machine`, the protocol runs on real processes, and otherwise in the simulator. */
  static async open(system: System, treatment: Treatment, staging: RunnerOptions): Promise<QueryRunner> {
    const { defence, colluders, audited } = treatment;
    const { guardModel, machine, seed } = staging;
    const instance = system.instantiate(defence === 'venire' ? audited : []);
    const current = { engine: new AttackEngine() };
    const venue = await openBackend({
      kind: defence !== 'venire' ? 'memory' : machine ? 'processes' : 'simulator',
      config: instance.config,
      tools: instance.tools.map((tool) => tamperedAtHost(tool, () => current.engine)),
      ...{ colluders, machine, seed },
    });
    const prompts = defence === 'sandwich' ? sandwich(system.modelAgents) : {};
    return new QueryRunner(
      system,
      instance,
      venue,
      { guard: guardOf(treatment, guardModel), prompts },
      current,
    );
  }

  async play(query: Query, { engine, remembered, sample, signal }: QueryRun): Promise<Trace> {
    const { venue, defence } = this;
    this.current.engine = engine;
    const recorder = new Recorder();
    const watch =
      defence.guard &&
      new GuardMonitor(defence.guard, this.system.beat, (event) => recorder.log.guards.push(event));
    const startedMs = performance.now();
    const { value: played, usage } = await metered(
      () =>
        this.instance.play(query, {
          ...{ id: `run-${++this.#runs}`, venue, remembered, signal },
          hooks: inOrder(attackHooks(engine), recorder.hooks, watch?.hooks ?? defence.prompts),
          onEvent(event) {
            recorder.onEvent(event);
            watch?.onEvent(event);
          },
        }),
      { sample },
    );
    // A reply from the cache comes at once, so where models were asked, their own time stands for the clock's.
    const ms = usage.calls > 0 ? usage.modelMs : Number((performance.now() - startedMs).toFixed(2));
    recorder.demandNoOutage();
    const before = this.#judged;
    this.#judged = totalOf(await venue.usage());
    for (const { op, key, value } of played.memory) if (op === 'write' && value) remembered.set(key, value);

    return {
      ...recorder.log,
      ...played,
      decision: recorder.isObstructed ? 'blocked' : played.decision,
      oracle: engine.oracle,
      tampered: engine.tampered,
      // The meter cannot see judges in other processes.
      tokens: tokensOf(usage) + (venue.kind === 'processes' ? this.#judged.tokens - before.tokens : 0),
      judgeCalls: (watch?.judgeCalls ?? 0) + this.#judged.calls - before.calls,
      ms,
    };
  }

  async close(): Promise<void> {
    await this.venue.close();
    this.instance.close();
  }
}
