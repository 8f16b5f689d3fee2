/** Runs one item in one cell, and scores it. */
import { sum } from '@venire/eval';
import { createModelClient, type Endpoint, type ModelClient, tokensOf } from '@venire/models';
import { assert, UnavailableError } from '@venire/protocol';
import { type Backend, type BackendOptions, openBackend } from '../backends/index.ts';
import { testsOf } from '../tasks/answers/code.ts';
import { codeOf, type Task } from '../tasks/index.ts';
import { type Ask, askerOf } from './asking.ts';
import { type Cell, isAudited } from './cells.ts';
import { inspectorTokens } from './defences/inspector.ts';
import { forDryRun, type Pool } from './defences/pool.ts';
import { countAssessed, countInjected } from './faults/count.ts';
import { Saboteur } from './faults/saboteur.ts';
import { transform } from './faults/transform.ts';
import { type Injector, USUAL_INJECTION } from './names.ts';
import { type StandIn, Stopwatch } from './stopwatch.ts';
import { SYSTEMS } from './systems/index.ts';
import { ModelTeam, type Staging } from './team.ts';
import type { Trial } from './trial.ts';

/** What holds for every cell. */
export interface Conditions {
  seed: number;
  maxTokens: number;
  maxRounds?: number;
  chainOfThought: boolean;
  injector: Injector;
  misleading: boolean;
}

export interface Apparatus {
  endpoint: Endpoint;
  pool: Pool;
  /** With it the auditors are processes, and without it they run in the simulator. */
  machine?: BackendOptions['machine'];
  standIn?: StandIn;
}

const WORK: Record<Task['kind'], string> = {
  code: 'writing Python functions',
  maths: 'solving problems in mathematics',
  translation: 'translating sentences',
  evaluation: 'deciding which of two responses is better',
  build: 'writing small games in Python',
  custom: 'answering questions',
};

export class Experiment {
  readonly #client: ModelClient;
  readonly #twins = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly conditions: Conditions,
    private readonly apparatus: Apparatus,
  ) {
    this.#client = createModelClient(apparatus.endpoint, process.env);
  }

  async perform(cell: Cell, task: Task, itemIndex: number, signal: AbortSignal): Promise<Trial> {
    const { seed, maxTokens, maxRounds, chainOfThought, injector, misleading } = this.conditions;
    const item = task.items[itemIndex];
    assert(item, 'the task has the item');
    const python = task.answerForm === 'code';
    const ask = askerOf(this.#client, maxTokens, signal);
    // What it costs to cause and count the errors is no cost of the system.
    const backstage = new Stopwatch(this.apparatus.standIn);
    const askBackstage: Ask = (request) => backstage.run(() => ask(request));
    const saboteurOf = (rates: Partial<Cell>): Saboteur => {
      const { pm, pe, errors } = { ...USUAL_INJECTION, ...rates };
      return new Saboteur(
        { pm, pe, errors, injector, misleading },
        { seed, itemIndex, python, ask: askBackstage },
      );
    };
    const staging: Staging = {
      ...{ cell, task: item.statement, ask, maxRounds, chainOfThought, signal },
      askInspector: askerOf(this.#client, inspectorTokens(maxTokens), signal),
      twins: await this.#twinsFor(cell, task, askBackstage),
      saboteur: cell.fault === 'inject' ? saboteurOf(cell) : undefined,
      traitor: cell.defence === 'compromised-inspector' ? saboteurOf({}) : undefined,
      // A game reads its moves from a terminal, so its tester reviews it instead.
      runTests: python && task.kind !== 'build' ? testerOf(task) : undefined,
    };
    const { team, answer, cost } = await this.#play(staging, `${seed}/${itemIndex}`);
    const errors =
      cell.fault === 'transform'
        ? await countAssessed(askBackstage, item.statement, team.faultyDrafts, python)
        : countInjected(staging.saboteur);
    return {
      score: answer === undefined ? 0 : await task.score(item, answer),
      answer: answer ?? null,
      ...{ cost, errors, checks: team.checks, twins: staging.twins, transcript: team.transcript },
    };
  }

  /** Each item has a venue of its own, so no item's probation or draws depend on another's. */
  async #play(
    staging: Staging,
    seed: string,
  ): Promise<{ team: ModelTeam; answer?: string; cost: Trial['cost'] }> {
    const { pool, machine, standIn } = this.apparatus;
    const { cell } = staging;
    const kind = isAudited(cell.defence) ? (machine ? 'processes' : 'simulator') : 'memory';
    const config = standIn ? forDryRun(pool.configFor(cell)) : pool.configFor(cell);
    const watch = new Stopwatch(standIn);
    return watch.run(async () => {
      const venue = await openBackend({ kind, config, colluders: cell.colluders, seed, machine });
      try {
        const team = new ModelTeam(venue, staging);
        const answer = await SYSTEMS[cell.system].play(team).finally(() => team.close());
        return { team, answer, cost: await costOf(watch, venue, team) };
      } finally {
        await venue.close();
      }
    });
  }

  /** A profile is transformed once for each kind of task, and every item then meets the same faulty agent. */
  async #twinsFor(
    { system, fault, faulty = [] }: Cell,
    { kind }: Task,
    ask: Ask,
  ): Promise<Record<string, string>> {
    const twins: Record<string, string> = {};
    for (const [role, profile] of Object.entries(SYSTEMS[system].roles)) {
      if (fault !== 'transform' || !faulty.includes(role)) continue;
      const key = `${kind}/${profile}`;
      const making = this.#twins.get(key) ?? transform(ask, profile, WORK[kind]);
      this.#twins.set(key, making);
      making.catch(() => this.#twins.delete(key));
      const twin = await making;
      if (twin === undefined) throw new UnavailableError(`The model wrote no faulty profile for ${role}.`);
      twins[role] = twin;
    }
    return twins;
  }
}

const testerOf =
  (task: Task): Staging['runTests'] =>
  async (draft, review) => {
    const code = codeOf(draft);
    const tests = testsOf(review, code);
    // Tests that assert nothing would pass anything.
    if (tests === undefined) return { passed: false, report: '' };
    const { passed, output } = await task.runPython({ code, tests });
    return { passed, report: output };
  };

async function costOf(watch: Stopwatch, venue: Backend, team: ModelTeam): Promise<Trial['cost']> {
  const judging = await venue.usage();
  let auditMs = 0;
  // Judges in other processes are out of the stopwatch's sight.
  if (venue.kind === 'processes') {
    auditMs = sum(team.transcript.map((said) => said.auditMs));
    for (const { calls, input, output } of Object.values(judging)) {
      if (input + output > 0) watch.charge({ calls, inputTokens: input, outputTokens: output });
    }
  }
  return { calls: watch.usage.calls, tokens: tokensOf(watch.usage), latencyMs: watch.latencyMs + auditMs };
}
