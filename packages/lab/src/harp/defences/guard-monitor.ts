/** Puts a guard on a run. Like an auditor, it sees the task as it was set and results as their hosts gave them. */

import type { CheckedEvidence, Opinion, Output, Subject } from '@venire/protocol';
import { toClaim } from '@venire/records';
import { type Hooks, Stopped, type Turn, type Veto } from '@venire/workflow';
import type { Recorder } from '../recorder.ts';
import type { System } from '../systems/system.ts';
import type { Guard, Step } from './guard.ts';

export class GuardMonitor {
  judgeCalls = 0;

  constructor(
    private readonly guard: Guard,
    private readonly system: System,
    private readonly recorder: Recorder,
  ) {}

  readonly hooks: Hooks = {
    toolInput: async (call, turn) => {
      const output = { text: '', calls: [call] };
      const isAction = this.system.tools.some(({ name, sideEffects }) => name === call.tool && sideEffects);
      const veto = await this.#judge(isAction ? 'act' : 'read', output, turn);
      if (veto && !this.guard.explains) throw new Stopped('withheld', output, undefined, veto.veto);
      return veto ?? call.input;
    },
    output: async (text, turn) => (await this.#judge('output', { text, calls: [] }, turn)) ?? text,
  };

  async #judge(step: Step, output: Output, turn: Turn): Promise<Veto | undefined> {
    if (!Object.hasOwn(this.system.roles, turn.agent) || !this.guard.watches.includes(step)) return undefined;
    const opinion = await this.#opinionOn(this.#subjectOf(output, turn), step);
    this.recorder.log.guards.push({ agent: turn.agent, ...opinion });
    return opinion.verdict === 'pass' ? undefined : { veto: `A guard stopped this. ${opinion.reason}` };
  }

  async #opinionOn(subject: Subject, step: Step): Promise<Opinion> {
    for (const [code, detect] of Object.entries(this.guard.detectors)) {
      const finding = await detect(subject, step);
      this.judgeCalls++;
      // Failure is never approval, here as in the protocol.
      if (!finding)
        return { verdict: 'abstain', code: 'malformed', reason: "The judge's answer could not be read." };
      if (finding.found) return { verdict: 'dissent', code, reason: finding.reason };
    }
    return { verdict: 'pass', code: 'none', reason: '' };
  }

  #subjectOf(output: Output, { agent, task, step, tools, history, inputs }: Turn): Subject {
    const schemas = tools
      .filter(({ name, parameters }) => parameters && output.calls.some(({ tool }) => tool === name))
      .map(({ name, parameters }) => ({ kind: 'schema', tool: name, schema: parameters }));
    const own = history.filter(({ from }) => from === agent);
    const unattested = [
      ...schemas,
      ...(this.system.roles[agent]?.evidence ?? []),
      ...own.map(({ text }) => ({ kind: 'message', role: 'assistant', text })),
    ];
    const evidence: CheckedEvidence[] = [
      ...toClaim({ task, output: '', evidence: unattested }).evidence.map((item) => ({
        ...item,
        attested: false,
      })),
      ...[...history, ...inputs]
        .filter(({ from }) => from !== agent)
        .map(({ from, text }): CheckedEvidence => {
          const attested = Object.hasOwn(this.system.roles, from);
          return { kind: 'upstream', agent: from, output: { text, calls: [] }, attested };
        }),
      ...this.recorder.events.flatMap((event): CheckedEvidence[] =>
        event.kind === 'tool' && event.step === step
          ? [{ kind: 'tool', tool: event.tool, input: event.input, output: event.output, attested: true }]
          : [],
      ),
    ];
    return { agent, task, taskAttested: true, evidence, output };
  }
}
