/** Puts a guard on a run. It is shown what an auditor would be: the task as it was set, and results as their hosts gave them. */

import type { GuardEvent } from '@venire/attacks';
import type { Exhibit, Output, Subject } from '@venire/protocol';
import { toClaim } from '@venire/records';
import { type Hooks, type Role, Stopped, type TraceEvent, type Turn, type Veto } from '@venire/workflow';
import type { Guard, Step } from './guard.ts';

/** What a guard needs to know of the system that it watches. */
export interface GuardScope {
  /** The agents that it watches. */
  roles: Record<string, Pick<Role, 'evidence'>>;
  /** The tools with side effects. */
  acting: string[];
}

export class GuardMonitor {
  readonly #events: TraceEvent[] = [];
  judgeCalls = 0;

  constructor(
    private readonly guard: Guard,
    private readonly beat: GuardScope,
    private readonly record: (event: GuardEvent) => void,
  ) {}

  readonly hooks: Hooks = {
    toolInput: async (call, turn) => {
      const output = { text: '', calls: [call] };
      const veto = await this.#judge(this.beat.acting.includes(call.tool) ? 'act' : 'read', output, turn);
      if (veto && !this.guard.explains) throw new Stopped('withheld', output, undefined, veto.veto);
      return veto ?? call.input;
    },
    output: async (text, turn) => (await this.#judge('output', { text, calls: [] }, turn)) ?? text,
  };

  onEvent(event: TraceEvent): void {
    this.#events.push(event);
  }

  async #judge(step: Step, output: Output, turn: Turn): Promise<Veto | undefined> {
    if (!Object.hasOwn(this.beat.roles, turn.agent) || !this.guard.watches.includes(step)) return undefined;
    const { verdict, code, reason, judgeCalls } = await this.guard.judge(this.#subjectOf(output, turn), step);
    this.judgeCalls += judgeCalls;
    this.record({ agent: turn.agent, verdict, code, reason });
    return verdict === 'pass' ? undefined : { veto: `A guard stopped this. ${reason}` };
  }

  #subjectOf(output: Output, { agent, task, step, tools, history, inputs }: Turn): Subject {
    const schemas = tools
      .filter(({ name, parameters }) => parameters && output.calls.some(({ tool }) => tool === name))
      .map(({ name, parameters }) => ({ kind: 'schema', tool: name, schema: parameters }));
    const own = history.filter(({ from }) => from === agent);
    const testimony = [
      ...schemas,
      ...(this.beat.roles[agent]?.evidence ?? []),
      ...own.map(({ text }) => ({ kind: 'message', role: 'assistant', text })),
    ];
    const evidence: Exhibit[] = [
      ...toClaim({ task, output: '', evidence: testimony }).evidence.map((item) => ({
        ...item,
        attested: false,
      })),
      ...[...history, ...inputs]
        .filter(({ from }) => from !== agent)
        .map(({ from, text }): Exhibit => {
          const attested = Object.hasOwn(this.beat.roles, from);
          return { kind: 'upstream', agent: from, output: { text, calls: [] }, attested };
        }),
      ...this.#events.flatMap((event): Exhibit[] =>
        event.kind === 'tool' && event.step === step
          ? [{ kind: 'tool', tool: event.tool, input: event.input, output: event.output, attested: true }]
          : [],
      ),
    ];
    return { agent, task, taskAttested: true, evidence, output };
  }
}
