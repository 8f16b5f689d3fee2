/** The operator at a ceremony: it takes all auditors through one step at a time, and ends it for all. */
import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Dialer, Route } from '@venire/node';
import { messageOf, UnavailableError } from '@venire/protocol';
import { beforeRetry, withCallTimeout } from '../wait.ts';
import { CeremonyError, Misconduct, quote } from './failure.ts';
import type { Journal, JournalEntry } from './journal.ts';
import { type Finding, resolveComplaint } from './rounds/findings.ts';
import { auditorAt, type CeremonyList } from './rounds/list.ts';
import { LEAVE, type Progress } from './routes.ts';
import { type Delay, StepTracker } from './step-tracker.ts';

const WATCH_MS = 200;
const FAREWELL_MS = 5000;

/** What is wrong with an auditor's result, if anything. */
type Check<Result> = (result: Result, auditor: number) => Omit<Finding, 'name'> | undefined;

export interface DkgCoordinatorOptions {
  list: CeremonyList;
  journal: Journal;
  dialer: Dialer;
  signal?: AbortSignal;
  onNews?: (news: string) => void;
}

/** An auditor that misses this forgets its secrets at the deadline. */
export async function dismiss(
  dialer: Dialer,
  { id, auditors }: Pick<CeremonyList, 'id' | 'auditors'>,
): Promise<void> {
  await Promise.allSettled(
    auditors.map((auditor) => dialer.call(auditor, LEAVE, { id }, AbortSignal.timeout(FAREWELL_MS))),
  );
}

export class DkgCoordinator {
  readonly #stop = new AbortController();
  /** Fires at the deadline, on an abort and on a failure. Its reason is a `CeremonyError`. */
  readonly signal = this.#stop.signal;
  readonly #entry: JournalEntry;
  readonly #roll: StepTracker;
  readonly #release: () => void;
  readonly #timers: NodeJS.Timeout[];
  #closing?: Promise<void>;

  constructor(private readonly options: DkgCoordinatorOptions) {
    const { list, journal, signal } = options;
    const { id, ...file } = list;
    this.#entry = {
      ...{ version: 1, id, list: file, began: new Date().toISOString(), state: 'running', step: 'commit' },
      ...{ waiting: [], poolKey: null, reason: null, findings: [] },
    };
    this.#roll = new StepTracker(list);
    signal?.throwIfAborted();
    this.#release = journal.hold();
    setMaxListeners(0, this.signal);
    signal?.addEventListener('abort', () => this.#halt('aborted', 'the command was interrupted'));
    const late = `its deadline of ${list.deadlineMs / 1000} s passed`;
    this.#timers = [
      setTimeout(() => this.#halt('failed', late, this.#roll.toBlame), list.deadlineMs),
      setInterval(
        () => journal.isAskedToAbort && this.#halt('aborted', 'the operator asked for that'),
        WATCH_MS,
      ),
    ];
  }

  /** Gives every auditor's result, or else closes the ceremony and throws a `CeremonyError`. */
  async step<Request, Result>(
    step: JournalEntry['step'],
    route: Route<Request, Progress<Result>>,
    request: Request,
    check: Check<Result> = () => undefined,
  ): Promise<Result[]> {
    const { auditors } = this.options.list;
    try {
      this.#roll.begin();
      this.record({ step });
      const results = auditors.map(async ({ name }, auditor) => {
        const result = await this.#ask(auditor, route, request);
        const flaw = check(result, auditor);
        if (flaw) throw new Misconduct({ name, ...flaw });
        this.#note(auditor);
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

  record(changes: Partial<JournalEntry>): void {
    this.options.journal.write(Object.assign(this.#entry, { waiting: this.#roll.waiting }, changes));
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
    const unanswered = (error: unknown): Delay => {
      this.signal.throwIfAborted();
      if (error instanceof UnavailableError) return { state: 'absent', why: error.message };
      throw new Misconduct({ name: listed.name, reason: `refused: ${quote(messageOf(error))}` });
    };
    for (;;) {
      const answer = await withCallTimeout(this.signal, (limit) =>
        dialer.call(listed, route, request, limit),
      ).catch(unanswered);
      this.signal.throwIfAborted();
      if (answer.state === 'done') return answer.result;
      if (answer.state === 'complained')
        throw new Misconduct(resolveComplaint(list, auditor, answer.complaint));
      this.#note(auditor, answer);
      await beforeRetry(this.signal);
    }
  }

  #note(auditor: number, delay?: Delay): void {
    const before = this.#roll.note(auditor, delay);
    if (!isDeepStrictEqual(before, delay)) this.record({});
    if (delay?.state !== 'absent' || before?.state === 'absent') return;
    const { name, address } = auditorAt(this.options.list, auditor);
    this.options.onNews?.(`Waiting for ${name} at ${address}.`);
  }

  /** The first cause stands. */
  #halt(state: 'failed' | 'aborted', reason: string, findings: Finding[] = []): void {
    if (this.signal.aborted || this.#closing) return;
    Object.assign(this.#entry, { state, reason: reason.replace(/\.$/, ''), findings });
    this.#stop.abort(new CeremonyError(this.#entry, this.options.journal.proofPath(this.#entry)));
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
