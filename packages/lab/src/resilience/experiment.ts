/** Runs one item in one cell, and scores it. */
import { createModelClient, type Endpoint, type ModelClient, tokensOf } from '@venire/models';
import { assert, UnavailableError } from '@venire/protocol';
import { sumBy } from 'es-toolkit';
import { type Backend, type BackendOptions, openBackend } from '../backends/index.ts';
import type { Task } from '../tasks/task.ts';
import { type Ask, askerOf } from './ask.ts';
import { type Cell, isAudited } from './cells.ts';
import { forDryRun, type PoolConfig } from './defences/pool-config.ts';
import { ErrorInjector } from './faults/error-injector.ts';
import { assessErrors, transform } from './faults/transform.ts';
import { LatencyMeter, type StubModel } from './latency-meter.ts';
import { DEFAULT_INJECTION, type ResilienceSettings } from './settings.ts';
import { SYSTEMS } from './systems/index.ts';
import { ModelTeam, type TeamOptions } from './team.ts';
import { noErrors, type Trial } from './trial.ts';

export interface ResilienceDesign {
  settings: ResilienceSettings;
  tasks: Task[];
  endpoint: Endpoint;
  pool: PoolConfig;
  /** If this is set, the auditors are processes. Otherwise they run in the simulator. */
  machine?: BackendOptions['machine'];
}

export class Experiment {
  readonly #client: ModelClient;
  readonly #faultyProfiles = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly design: ResilienceDesign,
    private readonly stub?: StubModel,
  ) {
    this.#client = createModelClient(design.endpoint, process.env);
  }

  async perform(cell: Cell, task: Task, index: number, signal: AbortSignal): Promise<Trial> {
    const { settings } = this.design;
    const item = task.items[index];
    assert(item, 'the task has the item');
    const python = task.answerForm === 'code';
    const ask = askerOf(this.#client, settings.maxTokens, signal);
    // The calls that cause and count errors have a meter of their own, since they are not the system's cost.
    const attackMeter = new LatencyMeter(this.stub);
    const askAttacker: Ask = (request) => attackMeter.run(() => ask(request));
    const injectorOf = (rates: Partial<Cell>): ErrorInjector =>
      new ErrorInjector({ ...settings, ...DEFAULT_INJECTION, ...rates }, { index, python, ask: askAttacker });
    const options: TeamOptions = {
      settings,
      cell,
      statement: item.statement,
      signal,
      ask,
      // The Inspector's reply holds a whole message as JSON, so an agent's limit would cut long rewrites.
      askInspector: askerOf(this.#client, 2 * settings.maxTokens, signal),
      faultyProfiles: await this.#transformProfiles(cell, task, askAttacker),
      injector: cell.fault === 'inject' ? injectorOf(cell) : undefined,
      compromisedInspector: cell.defence === 'compromised-inspector' ? injectorOf({}) : undefined,
      // A game reads its moves from a terminal, so its tester reviews it instead.
      runPython: python && task.kind !== 'build' ? task.runPython : undefined,
    };
    const { team, answer, cost } = await this.#play(options, `${settings.seed}/${index}`);
    const errors =
      cell.fault === 'transform'
        ? await assessErrors(askAttacker, item.statement, team.faultyDrafts, python)
        : options.injector?.counts;
    return {
      score: answer === undefined ? 0 : await task.score(item, answer),
      answer: answer ?? null,
      cost,
      errors: errors ?? noErrors(),
      checks: team.checks,
      twins: options.faultyProfiles,
      transcript: team.transcript,
    };
  }

  /** Each item has its own backend, so that no item's probation or draws depend on another's. */
  async #play(
    options: TeamOptions,
    seed: string,
  ): Promise<{ team: ModelTeam; answer?: string; cost: Trial['cost'] }> {
    const { pool } = this.design;
    const { cell } = options;
    const machine = this.stub ? undefined : this.design.machine;
    const auditors = machine ? 'processes' : 'simulator';
    const kind = isAudited(cell.defence) ? auditors : 'memory';
    const config = this.stub ? forDryRun(pool.configFor(cell)) : pool.configFor(cell);
    const meter = new LatencyMeter(this.stub);
    return meter.run(async () => {
      const backend = await openBackend({ kind, config, colluders: cell.colluders, seed, machine });
      try {
        const team = new ModelTeam(backend, options);
        const answer = await SYSTEMS[cell.system].play(team).finally(() => team.close());
        return { team, answer, cost: await costOf(meter, backend, team) };
      } finally {
        await backend.close();
      }
    });
  }

  /** A profile is transformed once for each kind of task, so that every item has the same faulty agent. */
  async #transformProfiles(cell: Cell, { kind }: Task, ask: Ask): Promise<Record<string, string>> {
    const profiles: Record<string, string> = {};
    for (const [role, honest] of Object.entries(SYSTEMS[cell.system].roles)) {
      if (cell.fault !== 'transform' || !cell.faulty?.includes(role)) continue;
      const key = `${kind}/${honest}`;
      const pending = this.#faultyProfiles.get(key) ?? transform(ask, honest, kind);
      this.#faultyProfiles.set(key, pending);
      pending.catch(() => this.#faultyProfiles.delete(key));
      const faulty = await pending;
      if (faulty === undefined) throw new UnavailableError(`The model wrote no faulty profile for ${role}.`);
      profiles[role] = faulty;
    }
    return profiles;
  }
}

async function costOf(meter: LatencyMeter, backend: Backend, team: ModelTeam): Promise<Trial['cost']> {
  const judging = await backend.usage();
  let auditMs = 0;
  // The meter cannot see the calls of judges in other processes.
  if (backend.kind === 'processes') {
    auditMs = sumBy(team.transcript, (message) => message.auditMs);
    for (const { calls, input, output } of Object.values(judging)) {
      if (input + output > 0) meter.charge({ calls, inputTokens: input, outputTokens: output });
    }
  }
  return { calls: meter.usage.calls, tokens: tokensOf(meter.usage), latencyMs: meter.latencyMs + auditMs };
}
