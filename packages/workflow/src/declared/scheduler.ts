/** Says whose turn it is. It handles ids alone: the messages travel from post to post. */
import '@venire/polyfill';
import { InputError, messageOf, type ProposalId, UnavailableError } from '@venire/protocol';
import type { TraceEvent } from '../trace.ts';
import type { TurnRequest, TurnResult } from '../turn-types.ts';
import { isSpoilt, revocationsOf, type TurnReport, type WorkflowReport } from './report.ts';
import type { Workflow } from './workflow.ts';

/** The actors of one run, in this process or in their own. */
export interface Players {
  readonly id: string;
  readonly trace: TraceEvent[];
  turn(agent: string, cue: TurnRequest): Promise<TurnResult>;
}

/** Without a proposal, it says that the sender has nothing that stands. */
interface Notice {
  from: string;
  proposal?: ProposalId;
}

export class Scheduler {
  readonly #turns: TurnReport[] = [];
  readonly #exhausted: string[][] = [];
  /** Each agent's last turn, once its group has ended unbroken. */
  readonly #final = new Map<string, TurnReport>();
  readonly #groups = new Map<string[], Promise<void>>();

  /** The first failure aborts `halt`, and whoever else aborts it ends the run. */
  constructor(
    private readonly workflow: Workflow,
    private readonly players: Players,
    private readonly halt: AbortController,
    private readonly onTurn?: (turn: TurnReport) => void,
  ) {}

  async conduct(): Promise<void> {
    const { graph, config } = this.workflow;
    const groups = graph.groups.filter(([first]) => first !== config.inspector);
    try {
      await Promise.all(groups.map((group) => this.#ended(group)));
    } catch (error) {
      this.halt.abort(error);
    }
    this.halt.signal.throwIfAborted();
  }

  /** As things stand, so a revocation that comes after the last turn still counts. */
  report(): WorkflowReport {
    const { id: run, trace } = this.players;
    const failed = this.halt.signal.aborted;
    const last = this.#final.get(this.workflow.output);
    const stands = !failed && last?.state === 'committed' && !isSpoilt(trace, last.proposal);
    const result = stands ? { agent: last.agent, text: last.text, proposal: last.proposal } : null;
    const revocations = revocationsOf(trace);
    const clean = stands && revocations.length === 0 && this.#turns.every(({ proposal }) => proposal);
    const state = failed ? 'failed' : clean ? 'done' : 'stopped';
    return { run, state, result, turns: this.#turns, exhausted: this.#exhausted, revocations, trace };
  }

  #ended(group: string[]): Promise<void> {
    const ended = this.#groups.get(group) ?? this.#play(group);
    this.#groups.set(group, ended);
    return ended;
  }

  /** A group starts when all that send to it have ended, and gets the last output of each. */
  async #play(group: string[]): Promise<void> {
    const { graph, input, output, parts } = this.workflow;
    const outsiders = (agent: string): string[] => graph.senders(agent).filter((one) => !group.includes(one));
    await Promise.all(group.flatMap(outsiders).map((sender) => this.#ended(graph.groupOf(sender))));
    const lastOf = (from: string): Notice => ({ from, proposal: this.#final.get(from)?.proposal });
    const mail = new Map(group.map((agent) => [agent, outsiders(agent).map(lastOf)]));
    const last = new Map<string, TurnReport>();
    const rounds = group.length > 1 ? this.workflow.rounds : 1;

    loop: for (let round = 1; round <= rounds; round++) {
      for (const agent of group) {
        const notices = mail.get(agent)?.splice(0) ?? [];
        const starts = round === 1 && input.includes(agent);
        if (!starts && notices.length === 0) continue;
        const turn = await this.#turn(agent, round, notices, starts);
        const insiders = graph.recipients(agent).filter((one) => group.includes(one));
        // What was said before was waiting for this turn's answer, so none of it leaves the loop.
        if (!turn.proposal && insiders.some((one) => parts.get(one)?.join === 'all')) return;
        last.set(agent, turn);
        for (const one of insiders) mail.get(one)?.push({ from: agent, proposal: turn.proposal });
        if (turn.proposal && lastLineOf(turn.text) === parts.get(agent)?.until) break loop;
      }
      if (round === rounds && group.some((agent) => parts.get(agent)?.until)) this.#exhausted.push(group);
    }
    for (const [agent, turn] of last) {
      const answers = mail.get(agent) ?? [];
      // With one more round it would have been skipped, so the bound must not let its draft out.
      if (answers.length === 0 || answers.some(({ proposal }) => proposal)) this.#final.set(agent, turn);
    }
    if (group.includes(output) && !last.has(output))
      this.#tell({
        round: 1,
        agent: output,
        state: 'skipped',
        reason: 'Its loop ended before its first turn.',
      });
  }

  async #turn(agent: string, round: number, notices: Notice[], starts: boolean): Promise<TurnReport> {
    const { graph, parts, output } = this.workflow;
    const stands = ({ proposal }: Notice): boolean => !!proposal && !isSpoilt(this.players.trace, proposal);
    const read = notices.filter(stands).flatMap(({ proposal }) => proposal ?? []);
    const missing = notices.filter((notice) => !stands(notice)).map(({ from }) => from);
    const lack = missing.length > 0 ? `Nothing that stands has come from ${missing.join(', ')}.` : undefined;
    const canGoOn = parts.get(agent)?.join === 'any' && (starts || read.length > 0);
    // The result leaves the system, so it is audited even if its agent is not critical.
    const tier = agent === output ? 'sentry' : undefined;
    const turn: TurnReport =
      lack && !canGoOn
        ? { round, agent, state: 'skipped', reason: lack }
        : {
            round,
            ...(await this.#act(agent, { to: graph.recipients(agent), read, tier, instruction: lack })),
          };
    this.#tell(turn);
    return turn;
  }

  #tell(turn: TurnReport): void {
    this.#turns.push(turn);
    this.onTurn?.(turn);
  }

  /** It does not wait for an actor that ignores the halt, or that has frozen. */
  async #act(agent: string, cue: TurnRequest): Promise<TurnResult> {
    const { signal } = this.halt;
    const { turnTimeoutMs } = this.workflow;
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<TurnResult>();
    const overdue = `${agent} did not end its turn within ${turnTimeoutMs} ms (turnTimeoutMs).`;
    const timer = setTimeout(() => reject(new UnavailableError(overdue)), turnTimeoutMs);
    const giveUp = (): void => reject(signal.reason);
    signal.addEventListener('abort', giveUp);
    this.players.turn(agent, cue).then(resolve, (error) => reject(blaming(agent, error)));
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }
}

const lastLineOf = (text: string): string | undefined => text.trim().split('\n').at(-1)?.trim();

function blaming(agent: string, cause: unknown): Error {
  const Kind = cause instanceof InputError ? InputError : UnavailableError;
  return new Kind(`${agent} could not take its turn: ${messageOf(cause)}`, { cause });
}
