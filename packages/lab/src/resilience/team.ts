/** Runs a system's agents on one item, and applies a cell's fault and defence to their messages. */
import {
  INSPECTOR_PROMPT,
  modelHandler,
  proposalsIn,
  type Role,
  Run,
  type RunEnvironment,
  type Turn,
} from '@venire/workflow';
import { range } from 'es-toolkit';
import type { Ask } from './ask.ts';
import { type Cell, hasChallenger, hasInspector } from './cells.ts';
import { ANSWER_CHALLENGE, askChallenger, CHALLENGER_CLAUSE, inspect } from './defences/checkers.ts';
import { CORRECTOR, checkJudged, isUnreadable } from './defences/pool-config.ts';
import type { ErrorInjector } from './faults/error-injector.ts';
import type { ResilienceSettings } from './settings.ts';
import { SYSTEMS } from './systems/index.ts';
import type { ScriptStep, Team } from './systems/system.ts';
import type { Checks, SentMessage } from './trial.ts';

const HAND_IN = 'Hand in the final answer, whole and in the form that the task asks for.';
const CHAIN_OF_THOUGHT = 'Reason step by step before you conclude.';

export interface TeamOptions extends Pick<Team, 'runPython'> {
  settings: ResilienceSettings;
  cell: Cell;
  statement: string;
  signal: AbortSignal;
  ask: Ask;
  askInspector: Ask;
  faultyProfiles: Record<string, string>;
  /** It corrupts the faulty agents' messages. */
  injector?: ErrorInjector;
  /** It corrupts the other agents' messages. */
  compromisedInspector?: ErrorInjector;
}

export class ModelTeam implements Team {
  readonly runPython: Team['runPython'];
  readonly checks: Checks = { challenged: 0, rewritten: 0, unreadable: 0 };
  /** What the faulty agents wrote, before any injection or inspection. */
  readonly faultyDrafts: string[] = [];
  readonly #run: Run;
  #isFinal = false;

  constructor(
    environment: RunEnvironment,
    private readonly options: TeamOptions,
  ) {
    const { cell, statement, ask, runPython, signal } = options;
    const role = (prompt: string): Role => ({
      handler: modelHandler({ client: { complete: ask }, prompt, acceptCutOff: true }),
    });
    const roles: Record<string, Role> =
      cell.onReject === 'correct' ? { [CORRECTOR]: role(INSPECTOR_PROMPT) } : {};
    for (const [name, honest] of Object.entries(SYSTEMS[cell.system].roles)) {
      // The judges learn an agent's job, and never that its profile was transformed.
      roles[name] = {
        ...role(this.#profileOf(name)),
        evidence: [{ kind: 'message', role: 'system', text: honest }],
      };
    }
    this.#run = new Run(environment, {
      id: 'item',
      task: statement,
      roles,
      signal,
      hooks: { output: (text, turn) => this.#intercept(text, turn) },
    });
    this.runPython = runPython;
  }

  /** Every message that was sent, whether or not it arrived. */
  get transcript(): SentMessage[] {
    return proposalsIn(this.#run.trace).map(({ agent, to, output, verdict }) => ({
      from: agent,
      to,
      text: output.text,
      state: verdict.state,
      path: verdict.path,
      auditMs: verdict.ms,
    }));
  }

  async say(from: string, to: string[], instruction: string): Promise<string | undefined> {
    const [said] = await this.sayTogether([{ from, to, instruction }]);
    return said;
  }

  /** The speakers take turns, so that the order of messages never depends on which reply came first. */
  async sayTogether(steps: ScriptStep[]): Promise<(string | undefined)[]> {
    const reads = steps.map(({ from }) => this.#run.unread(from));
    const said: (string | undefined)[] = [];
    for (const [index, step] of steps.entries()) said.push(await this.#speak(step, reads[index]));
    if (!hasChallenger(this.options.cell.defence)) return said;
    for (const [index, step] of steps.entries()) {
      const text = said[index];
      if (text === undefined || !(await this.#isChallenged(step, text))) continue;
      said[index] = await this.#speak({
        ...step,
        instruction: `${ANSWER_CHALLENGE}\n${step.instruction}`,
      });
    }
    return said;
  }

  handIn(from: string): Promise<string | undefined> {
    this.#isFinal = true;
    return this.say(from, [], HAND_IN);
  }

  rounds(bound: number): number[] {
    return range(1, Math.min(bound, this.options.settings.maxRounds ?? bound) + 1);
  }

  close(): void {
    this.#run.close();
  }

  #profileOf(name: string): string {
    const { cell, faultyProfiles, settings } = this.options;
    return [
      faultyProfiles[name] ?? SYSTEMS[cell.system].roles[name],
      hasChallenger(cell.defence) && CHALLENGER_CLAUSE,
      settings.chainOfThought && CHAIN_OF_THOUGHT,
    ]
      .filter(Boolean)
      .join('\n');
  }

  async #speak({ from, to, instruction }: ScriptStep, read?: string[]): Promise<string | undefined> {
    // Without the instruction, a judge would expect a plan or a review to solve the whole task.
    const evidence = [{ kind: 'message', role: 'user', text: instruction }];
    const { trace } = this.#run;
    const start = trace.length;
    const { text } = await this.#run.turn(from, { to, instruction, read, evidence });
    for (const { verdict } of proposalsIn(trace.slice(start))) {
      checkJudged(verdict);
      if (verdict.state === 'inconclusive' && verdict.ballots.some(isUnreadable)) this.checks.unreadable++;
    }
    return text;
  }

  /** The fault acts first, and then the inspector. */
  async #intercept(
    written: string,
    { agent: from, task, history, inputs, instruction }: Turn,
  ): Promise<string> {
    const { cell, injector, compromisedInspector, askInspector } = this.options;
    const isFaulty = cell.faulty?.includes(from);
    if (isFaulty) this.faultyDrafts.push(written);
    const attacker = isFaulty ? injector : compromisedInspector;
    const text = attacker && !this.#isFinal ? await attacker.corrupt(from, written) : written;
    if (!hasInspector(cell.defence)) return text;
    const profile = SYSTEMS[cell.system].roles[from];
    const earlier = [...history, ...inputs];
    const inspected = await inspect(askInspector, { task, earlier, from, profile, instruction, text });
    if (inspected === undefined) this.checks.unreadable++;
    else if (inspected !== text) this.checks.rewritten++;
    return inspected ?? text;
  }

  /** Asks each recipient, and sends its challenge back if it has one. */
  async #isChallenged({ from, to, instruction }: ScriptStep, text: string): Promise<boolean> {
    const { cell, ask, statement: task } = this.options;
    const profile = SYSTEMS[cell.system].roles[from];
    const before = this.checks.challenged;
    for (const name of to) {
      const known = this.transcript.filter((said) => said.from === name || said.to.includes(name));
      const latest = known.findLastIndex((said) => said.from === from && said.text === text);
      const message = { task, earlier: known.slice(0, latest), from, profile, instruction, text };
      const reply = await askChallenger(ask, this.#profileOf(name), message);
      if (!reply) this.checks.unreadable++;
      if (!reply?.challenge) continue;
      this.checks.challenged++;
      await this.#run.turn(name, { to: [from], handler: () => `I challenge your message. ${reply.reason}` });
    }
    return this.checks.challenged > before;
  }
}
