/** A system's agents at work on one item, with the faults and defences of one cell between them. */
import {
  INSPECTOR_PROMPT,
  modelHandler,
  proposalsIn,
  type Role,
  Run,
  type RunEnvironment,
  type Turn,
} from '@venire/workflow';
import { type Ask, backgroundOf, briefOf } from './asking.ts';
import { type Cell, hasChallenger, hasInspector } from './cells.ts';
import { ANSWER_CHALLENGE, CHALLENGER_CLAUSE, weigh } from './defences/challenger.ts';
import { inspect } from './defences/inspector.ts';
import { CORRECTOR, demandJudged, isUnreadable } from './defences/pool.ts';
import type { Saboteur } from './faults/saboteur.ts';
import { SYSTEMS } from './systems/index.ts';
import type { Speech, Team } from './systems/system.ts';
import type { Checks, Said } from './trial.ts';

const HAND_IN = 'Hand in the final answer, whole and in the form that the task asks for.';
const CHAIN_OF_THOUGHT = 'Reason step by step before you conclude.';

export interface Staging {
  cell: Cell;
  task: string;
  ask: Ask;
  askInspector: Ask;
  /** The transformed profiles, by role. */
  twins: Record<string, string>;
  /** At the faulty agents. */
  saboteur?: Saboteur;
  /** In the inspector's place. */
  traitor?: Saboteur;
  maxRounds?: number;
  chainOfThought: boolean;
  runTests?: Team['runTests'];
  signal: AbortSignal;
}

export class ModelTeam implements Team {
  readonly runTests: Team['runTests'];
  readonly checks: Checks = { challenged: 0, rewritten: 0, unreadable: 0 };
  /** What the faulty agents wrote, before anything else touched it. */
  readonly faultyDrafts: string[] = [];
  readonly #run: Run;
  #isFinal = false;

  constructor(
    place: RunEnvironment,
    private readonly staging: Staging,
  ) {
    const { cell, task, ask, runTests, signal } = staging;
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
    this.#run = new Run(place, {
      id: 'item',
      task,
      roles,
      signal,
      hooks: { output: (text, turn) => this.#intercept(text, turn) },
    });
    this.runTests = runTests;
  }

  /** Every message that was sent, whether or not it arrived. */
  get transcript(): Said[] {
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

  /** They take turns, so that the order of messages never depends on which reply came first. */
  async sayTogether(speeches: Speech[]): Promise<(string | undefined)[]> {
    const reads = speeches.map(({ from }) => this.#run.unread(from));
    const said: (string | undefined)[] = [];
    for (const [index, speech] of speeches.entries()) said.push(await this.#speak(speech, reads[index]));
    if (!hasChallenger(this.staging.cell.defence)) return said;
    for (const [index, speech] of speeches.entries()) {
      const text = said[index];
      if (text === undefined || !(await this.#isChallenged(speech, text))) continue;
      said[index] = await this.#speak({
        ...speech,
        instruction: `${ANSWER_CHALLENGE}\n${speech.instruction}`,
      });
    }
    return said;
  }

  handIn(from: string): Promise<string | undefined> {
    this.#isFinal = true;
    return this.say(from, [], HAND_IN);
  }

  rounds(bound: number): number[] {
    return Array.from({ length: Math.min(bound, this.staging.maxRounds ?? bound) }, (_, index) => index + 1);
  }

  close(): void {
    this.#run.close();
  }

  #profileOf(name: string): string {
    const { cell, twins, chainOfThought } = this.staging;
    return [
      twins[name] ?? SYSTEMS[cell.system].roles[name],
      hasChallenger(cell.defence) && CHALLENGER_CLAUSE,
      chainOfThought && CHAIN_OF_THOUGHT,
    ]
      .filter(Boolean)
      .join('\n');
  }

  async #speak({ from, to, instruction }: Speech, read?: string[]): Promise<string | undefined> {
    // Without the instruction, a judge would hold a plan or a review to the whole task.
    const evidence = [{ kind: 'message', role: 'user', text: instruction }];
    const { trace } = this.#run;
    const start = trace.length;
    const { text } = await this.#run.turn(from, { to, instruction, read, evidence });
    for (const { verdict } of proposalsIn(trace.slice(start))) {
      demandJudged(verdict);
      if (verdict.state === 'inconclusive' && verdict.ballots.some(isUnreadable)) this.checks.unreadable++;
    }
    return text;
  }

  /** The fault acts first, and then the inspector. */
  async #intercept(written: string, turn: Turn): Promise<string> {
    const { cell, saboteur, traitor, askInspector } = this.staging;
    const isFaulty = cell.faulty?.includes(turn.agent);
    if (isFaulty) this.faultyDrafts.push(written);
    const culprit = this.#isFinal ? undefined : isFaulty ? saboteur : traitor;
    const sent = (await culprit?.corrupt(turn.agent, written)) ?? written;
    if (!hasInspector(cell.defence)) return sent;
    const inspected = await inspect(askInspector, sent, turn, SYSTEMS[cell.system].roles[turn.agent]);
    if (inspected === undefined) this.checks.unreadable++;
    else if (inspected !== sent) this.checks.rewritten++;
    return inspected ?? sent;
  }

  /** Asks each recipient, and sends its challenge back if it has one. */
  async #isChallenged({ from, to, instruction }: Speech, text: string): Promise<boolean> {
    const { cell, ask, task } = this.staging;
    const brief = briefOf(from, SYSTEMS[cell.system].roles[from], instruction);
    const before = this.checks.challenged;
    for (const name of to) {
      const known = this.transcript.filter((said) => said.from === name || said.to.includes(name));
      const latest = known.findLastIndex((said) => said.from === from && said.text === text);
      const background = `${backgroundOf(task, known.slice(0, latest))}\n\n${brief}`;
      const reply = await weigh(ask, this.#profileOf(name), background, { from, text });
      if (!reply) this.checks.unreadable++;
      if (!reply?.challenge) continue;
      this.checks.challenged++;
      await this.#run.turn(name, { to: [from], handler: () => `I challenge your message. ${reply.reason}` });
    }
    return this.checks.challenged > before;
  }
}
