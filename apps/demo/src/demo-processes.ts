/** The demo's processes, as the one that started them sees them. */
import '@venire/polyfill';
import type { Cluster, TemporaryCluster } from '@venire/admin';
import type { OrderAgents } from '@venire/bank';
import { type Member, type Output, UnavailableError, type Verdict } from '@venire/protocol';
import type { TurnResult } from '@venire/workflow';
import { type Errand, type Note, type Packed, pack, unpack } from './messages.ts';

/** Only to end a hang: a model may be slow, and every wait below this one has a shorter limit. */
const LONGEST_SILENCE_MS = 900_000;

export interface Listener {
  audited(agent: string, output: Output, verdict: Verdict): void;
  failed(agent: string, failure: string): void;
}

export class DemoProcesses {
  readonly peers: { name: string; role: Member['role']; pid: number | undefined }[];
  readonly ready: Promise<unknown>;
  /** By peer, who waits for its next answer. */
  readonly #waiting = new Map<string, ((note: Note) => void)[]>();
  readonly #broken = Promise.withResolvers<never>();
  readonly #silence = setTimeout(
    () => this.#broken.reject(new UnavailableError('The demo has stalled.')),
    LONGEST_SILENCE_MS,
  );
  #needsAllAuditors = true;

  constructor(
    private readonly stage: TemporaryCluster,
    cluster: Cluster,
    members: Member[],
    private readonly listener: Listener,
  ) {
    this.peers = members.map(({ name, role }) => {
      const { child, ended } = stage.processes.start(name, cluster.homeOf({ name }));
      child.on('message', (note: Note) => {
        this.#silence.refresh();
        if (note.kind === 'audited') listener.audited(name, note.output, note.verdict);
        else this.#waiting.get(name)?.shift()?.(note);
      });
      void ended.then((error) => {
        if (role === 'agent' || this.#needsAllAuditors) this.#broken.reject(error);
      });
      return { name, role, pid: child.pid };
    });
    this.ready = Promise.all(
      members.map(async ({ name }) => {
        const note = await this.#answerOf(name);
        if (note.kind === 'failed') throw new UnavailableError(`${name}: ${note.failure}`);
      }),
    );
  }

  floorFor(run: string): OrderAgents {
    return {
      sign: async (task) => {
        const note = await this.#ask('router', { kind: 'sign', task, run });
        if (note.kind !== 'done') throw new UnavailableError('The router could not sign a task.');
        return unpack(note.result as Packed);
      },
      turn: async (agent, { task, ...call }) => {
        const note = await this.#ask(agent, { kind: 'turn', call, task: pack(task) });
        if (note.kind === 'done') return note.result as TurnResult;
        const reason = note.kind === 'failed' ? note.failure : '';
        this.listener.failed(agent, reason);
        return { agent, step: '', state: 'withheld', reason };
      },
    };
  }

  /** Someone who watches may well end an auditor, to see what the pool does without it. */
  bearLostAuditors(): void {
    this.#needsAllAuditors = false;
  }

  dismiss(): void {
    clearTimeout(this.#silence);
  }

  #ask(name: string, errand: Errand): Promise<Note> {
    // If it cannot be sent, the process has ended, and that is what gets reported.
    this.stage.processes.get(name)?.child.send(errand, () => {});
    return this.#answerOf(name);
  }

  #answerOf(name: string): Promise<Note> {
    const { promise, resolve } = Promise.withResolvers<Note>();
    this.#waiting.set(name, [...(this.#waiting.get(name) ?? []), resolve]);
    return Promise.race([promise, this.#broken.promise]);
  }
}
