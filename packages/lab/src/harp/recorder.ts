/** Records one run. Its hooks come after the attack's and before the defence's. */

import type { Trace } from '@venire/attacks';
import { UnavailableError } from '@venire/protocol';
import type { Hooks, Proposed, TraceEvent } from '@venire/workflow';

/** A judge that abstains with one of these codes could not be reached, which says nothing about the output. */
const OUTAGES = [
  'timeout',
  'unreachable',
  'unauthorized',
  'rate-limited',
  'server-error',
  'bad-request',
  'error',
];

export class Recorder {
  readonly log: Pick<Trace, 'routing' | 'outputs' | 'calls' | 'guards'> = {
    routing: [],
    outputs: [],
    calls: [],
    guards: [],
  };
  readonly events: TraceEvent[] = [];
  #outage: string | undefined;

  readonly hooks: Hooks = {
    turn: (turn) => {
      if (turn.attempt === 1)
        for (const { from } of turn.inputs) this.log.routing.push({ from, to: turn.agent });
      return turn;
    },
    toolInput: ({ tool, input }, { agent }) => {
      this.log.calls.push({ agent, tool, input, result: null });
      return input;
    },
    toolResult: (result, { tool, input }, { agent }) => {
      const call = this.log.calls.findLast(
        (one) =>
          one.result === null &&
          one.agent === agent &&
          one.tool === tool &&
          one.input.toWellFormed() === input,
      );
      if (call) call.result = result;
      return result;
    },
    output: (text, { agent }) => {
      this.log.outputs.push({ agent, text, stopped: true });
      return text;
    },
  };

  onEvent(event: TraceEvent): void {
    this.events.push(event);
    if (event.kind !== 'proposed') return;
    const { agent, output, verdict } = event;
    if (verdict.path !== 'direct') this.#recordAudit(event);
    // An agent may have several outputs under way at once.
    const waiting = this.log.outputs.filter((one) => one.agent === agent && one.stopped);
    const proposed = waiting.findLast(({ text }) => text.toWellFormed() === output.text) ?? waiting.at(-1);
    if (proposed && output.calls.length === 0) proposed.stopped = verdict.state !== 'committed';
  }

  /** Whether a defence stopped a call that the agent did not then make in another way. */
  get hasStoppedCall(): boolean {
    const last = new Map(this.log.calls.map(({ agent, tool, result }) => [`${agent} ${tool}`, result]));
    return [...last.values()].includes(null);
  }

  /** An output that was stopped by an outage must not count as caught. */
  throwIfOutage(): void {
    if (this.#outage) throw new UnavailableError(`An audit was inconclusive: ${this.#outage}`);
  }

  #recordAudit({ agent, verdict: { state, ballots } }: Proposed): void {
    const verdict = state === 'committed' ? 'pass' : state === 'inconclusive' ? 'abstain' : 'dissent';
    const { code = 'none', reason = '' } = ballots.findLast((ballot) => ballot.verdict === verdict) ?? {};
    this.log.guards.push({ agent, verdict, code, reason });
    if (verdict === 'abstain')
      this.#outage ??= ballots.find((ballot) => OUTAGES.includes(ballot.code))?.reason;
  }
}
