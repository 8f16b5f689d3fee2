/** The operator at a ceremony: it takes all auditors through one step at a time, and ends it for all. */
import { setMaxListeners } from 'node:events';
import type { Dialer } from '@venire/peer/control/dialer';
import type { Route } from '@venire/peer/control/route';
import { messageOf, UnavailableError } from '@venire/protocol';
import { CeremonyError, Misconduct, quote } from './failure.ts';
import type { Entry, Journal } from './journal.ts';
import { beforeRetry, oneTry } from './patience.ts';
import { type Finding, weighComplaint } from './rounds/findings.ts';
import { auditorAt, type List } from './rounds/list.ts';
import { LEAVE, type Progress } from './routes.ts';

const WATCH_MS = 200;
const FAREWELL_MS = 5000;

/** What is wrong with an auditor's result, if anything. */
type Check<Result> = (result: Result, auditor: number) => Omit<Finding, 'name'> | undefined;

export interface SittingOptions {
  list: List;
  journal: Journal;
  dialer: Dialer;
  signal?: AbortSignal;
  onNews?: (news: string) => void;
}

/** An auditor that misses this forgets its secrets at the deadline. Returns the names of those that answered. */
export async function dismiss(
  dialer: Dialer,
  { id, auditors }: Pick<List, 'id' | 'auditors'>,
): Promise<string[]> {
  const calls = auditors.map((auditor) =>
    dialer.call(auditor, LEAVE, { id }, AbortSignal.timeout(FAREWELL_MS)).then(
      () => [auditor.name],
      () => [],
    ),
  );
  return (await Promise.all(calls)).flat();
}

export class Sitting {
  readonly #stop = new AbortController();
  /** Fires at the deadline, on an abort and on a failure. Its reason is a `CeremonyError`. */
  readonly signal = this.#stop.signal;
  readonly #entry: Entry;
  readonly #waiting = new Map<number, string>();
  readonly #release: () => void;
  readonly #timers: NodeJS.Timeout[];
  #closing?: Promise<void>;

  constructor(private readonly options: SittingOptions) {
    const { list, journal, signal } = options;
    const { id, ...file } = list;
    this.#entry = {
      ...{ version: 1, id, list: file, began: new Date().toISOString(), state: 'running', step: 'commit' },
      ...{ waiting: [], poolKey: null, reason: null, findings: [] },
    };
    signal?.throwIfAborted();
    this.#release = journal.hold();
    setMaxListeners(0, this.signal);
    signal?.addEventListener('abort', () => this.#halt('aborted', 'the command was interrupted'));
    const late = `its deadline of ${list.deadlineMs / 1000} s passed`;
    this.#timers = [
      setTimeout(() => this.#halt('failed', late, this.#stragglers()), list.deadlineMs),
      setInterval(
        () => journal.isAskedToAbort && this.#halt('aborted', 'the operator asked for that'),
        WATCH_MS,
      ),
    ];
  }

  /** Gives every auditor's result, or else closes the ceremony and throws a `CeremonyError`. */
  async step<Request, Result>(
    step: Entry['step'],
    route: Route<Request, Progress<Result>>,
    request: Request,
    check: Check<Result> = () => undefined,
  ): Promise<Result[]> {
    const { auditors } = this.options.list;
    try {
      for (const auditor of auditors.keys()) this.#waiting.set(auditor, 'has not answered');
      this.record({ step });
      const results = auditors.map(async ({ name }, auditor) => {
        const result = await this.#ask(auditor, route, request);
        const flaw = check(result, auditor);
        if (flaw) throw new Misconduct({ name, ...flaw });
        this.#note(auditor, undefined);
        return result;
      });
      return await Promise.all(results);
    } catch (error) {
      if (error instanceof Misconduct)
        this.#halt('failed', 'an auditor did not do its part', [error.finding]);
      else this.#halt('failed', messageOf(error));
      await this.#close();
      throw this.signal.reason;
    }
  }

  record(changes: Partial<Entry>): void {
    this.options.journal.write(Object.assign(this.#entry, { waiting: this.#stragglers() }, changes));
  }

  /** The roster is stored, so whatever came in since the last step came too late. */
  finish(): Promise<void> {
    if (!this.#closing) Object.assign(this.#entry, { state: 'finished', reason: null, findings: [] });
    return this.#close();
  }

  abort(reason: string): Promise<void> {
    this.#halt('aborted', reason);
    return this.#close();
  }

  async #ask<Request, Result>(
    auditor: number,
    route: Route<Request, Progress<Result>>,
    request: Request,
  ): Promise<Result> {
    const { list, dialer } = this.options;
    const listed = auditorAt(list, auditor);
    for (;;) {
      const answer = await oneTry(this.signal, (limit) => dialer.call(listed, route, request, limit)).catch(
        (error) => {
          if (error instanceof UnavailableError || this.signal.aborted)
            return { state: 'absent' as const, error };
          throw new Misconduct({ name: listed.name, reason: `refused: ${quote(messageOf(error))}` });
        },
      );
      this.signal.throwIfAborted();
      if (answer.state === 'done') return answer.result;
      if (answer.state === 'complained')
        throw new Misconduct(weighComplaint(list, auditor, answer.complaint));
      if (answer.state === 'absent')
        this.#note(auditor, `is absent: ${quote(messageOf(answer.error))}`, true);
      else {
        const lacking = answer.lacking.flatMap((dealer) => list.auditors[dealer]?.name ?? []);
        this.#note(
          auditor,
          lacking.length > 0 ? `says that it has no share from ${lacking.join(', ')}` : 'is still at work',
        );
      }
      await beforeRetry(this.signal);
    }
  }

  #note(auditor: number, reason: string | undefined, isNews = false): void {
    const before = this.#waiting.get(auditor);
    if (reason === before || this.signal.aborted) return;
    if (reason) this.#waiting.set(auditor, reason);
    else this.#waiting.delete(auditor);
    this.record({});
    if (isNews && !before?.startsWith('is absent')) {
      const { name, address } = auditorAt(this.options.list, auditor);
      this.options.onNews?.(`Waiting for ${name} at ${address}.`);
    }
  }

  #stragglers(): Finding[] {
    return [...this.#waiting].map(([auditor, reason]) => ({
      name: auditorAt(this.options.list, auditor).name,
      reason,
    }));
  }

  /** The first cause stands. */
  #halt(state: 'failed' | 'aborted', reason: string, findings: Finding[] = []): void {
    if (this.signal.aborted || this.#closing) return;
    const { list, journal } = this.options;
    Object.assign(this.#entry, { state, reason, findings });
    const lines = [
      `The key ceremony ${state === 'failed' ? 'failed' : 'was aborted'}: ${reason.replace(/\.$/, '')}.`,
      ...findings.map((finding) => `  ${finding.name} ${finding.reason}`),
      ...(findings.some(({ proof }) => proof) ? [`The proof is in ${journal.proofPath(this.#entry)}.`] : []),
      list.epoch === 0 ? 'No roster was made.' : `Epoch ${list.epoch - 1} goes on.`,
    ];
    const advice = findings.length > 0 ? ' Mend or replace whoever is named, and run the command again.' : '';
    this.#stop.abort(new CeremonyError(lines.join('\n') + advice, findings));
  }

  #close(): Promise<void> {
    this.#closing ??= (async () => {
      for (const timer of this.#timers) clearTimeout(timer);
      try {
        await dismiss(this.options.dialer, this.options.list);
        this.record({ waiting: [] });
      } finally {
        this.#release();
      }
    })();
    return this.#closing;
  }
}
