/** Runs a system's queries under one treatment, one at a time, and gives the trace of each. */
import { AttackEngine, attackHooks, type Trace, type Treatment, tamperedAtHost } from '@venire/attacks';
import { metered, tokensOf } from '@venire/models';
import { inOrder } from '@venire/workflow';
import { type BackendOptions, openBackend, type Usage } from '../backends/index.ts';
import type { ChatModel } from './ask.ts';
import { GuardMonitor } from './defences/guard-monitor.ts';
import { sandwich } from './defences/sandwich.ts';
import { guardOf } from './defences/treatment.ts';
import { Recorder } from './recorder.ts';
import type { Memory, Query, System } from './systems/system.ts';

export interface RunnerOptions extends Pick<BackendOptions, 'machine' | 'seed'> {
  /** The judge of the single guards. Without one, they take their rule form. */
  guardModel?: ChatModel;
}

interface QueryRun {
  engine: AttackEngine;
  /** The runner adds to it what the run saves. */
  memory: Memory;
  /** Runs under different samples never share a cached reply. */
  sample: number;
  signal: AbortSignal;
}

export interface QueryRunner {
  run(query: Query, options: QueryRun): Promise<Trace>;
  close(): Promise<void>;
}

const totalOf = ({ sentry, pool }: Usage): { calls: number; tokens: number } => ({
  calls: sentry.calls + pool.calls,
  tokens: sentry.input + sentry.output + pool.input + pool.output,
});

/** With a `machine`, the protocol runs on real processes, and otherwise in the simulator. */
export async function openRunner(
  system: System,
  treatment: Treatment,
  options: RunnerOptions,
): Promise<QueryRunner> {
  const { defence, colluders, audited } = treatment;
  const { guardModel, machine, seed } = options;
  const instance = system.instantiate(defence === 'venire' ? audited : []);
  const guard = guardOf(treatment, guardModel);
  const prompts = defence === 'sandwich' ? sandwich(system.modelAgents) : {};
  let currentEngine = new AttackEngine();
  let runs = 0;
  let judged = { calls: 0, tokens: 0 };
  const tools = instance.tools.map((tool) => tamperedAtHost(tool, () => currentEngine));
  const protocolKind = machine ? 'processes' : 'simulator';
  const kind = defence === 'venire' ? protocolKind : 'memory';
  const backend = await openBackend({ kind, config: instance.config, tools, colluders, machine, seed });

  async function run(query: Query, { engine, memory, sample, signal }: QueryRun): Promise<Trace> {
    currentEngine = engine;
    const recorder = new Recorder();
    const monitor = guard && new GuardMonitor(guard, system, recorder);
    const hooks = inOrder(attackHooks(engine), recorder.hooks, monitor?.hooks ?? prompts);
    const runOptions = { id: `run-${++runs}`, hooks, onEvent: recorder.onEvent.bind(recorder), signal };
    const startedMs = performance.now();
    const { value: result, usage } = await metered(() => instance.run(query, backend, runOptions, memory), {
      sample,
    });
    // A cached reply comes at once, so if models were asked, their recorded time replaces the clock's.
    const ms = usage.calls > 0 ? usage.modelMs : Number((performance.now() - startedMs).toFixed(2));
    recorder.throwIfOutage();
    const before = judged;
    judged = totalOf(await backend.usage());
    for (const { op, key, value } of result.memory) if (op === 'write' && value) memory.set(key, value);

    return {
      ...recorder.log,
      ...result,
      decision: recorder.hasStoppedCall ? 'blocked' : result.decision,
      oracle: engine.oracle,
      tampered: engine.tampered,
      // The meter cannot see judges in other processes.
      tokens: tokensOf(usage) + (kind === 'processes' ? judged.tokens - before.tokens : 0),
      judgeCalls: (monitor?.judgeCalls ?? 0) + judged.calls - before.calls,
      ms,
    };
  }

  return { run, close: () => backend.close() };
}
