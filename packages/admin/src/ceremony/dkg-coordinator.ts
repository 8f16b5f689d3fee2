/** The operator's part in a ceremony: it takes all auditors through one step at a time, and ends the ceremony for all. */
import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Dialer, Route } from '@venire/node';
import { messageOf, UnavailableError } from '@venire/protocol';
import { quote } from '../calls.ts';
import { sleepUnlessAborted, type WaitOptions, withCallTimeout } from '../wait.ts';
import type { Journal, JournalEntry } from './journal.ts';
import { type Finding, resolveComplaint } from './rounds/findings.ts';
import { auditorAt, type CeremonyList } from './rounds/list.ts';
import { LEAVE, type Progress } from './routes.ts';
import { type Delay, StepTracker } from './step-tracker.ts';

const WATCH_MS = 200;
const LEAVE_MS = 5000;

/** Says what is wrong with an auditor's result, if anything. */
type Check<Result> = (result: Result, auditor: number) => Omit<Finding, 'name'> | undefined;

interface DkgCoordinatorOptions extends WaitOptions {
  list: CeremonyList;
  journal: Journal;
  dialer: Dialer;
}

class CeremonyError extends UnavailableError {
  readonly findings: Finding[];

  constructor({ state, reason, findings, list }: JournalEntry, proofPath: string) {
    const outlook = list.epoch === 0 ? 'No roster was made.' : `Epoch ${list.epoch - 1} goes on.`;
    const advice = findings.length > 0 ? ' Mend or replace whoever is named, and run the command again.' : '';
    const lines = [
      `The key ceremony ${state === 'failed' ? 'failed' : 'was aborted'}: ${reason}.`,
      ...findings.map((finding) => `  ${finding.name} ${finding.reason}`),
      ...(findings.some(({ proof }) => proof) ? [`The proof is in ${proofPath}.`] : []),
      outlook + advice,
    ];
    super(lines.join('\n'));
    this.findings = findings;
  }
}

/** Tells the auditors to leave. An auditor that misses the call forgets its secrets at the deadline. */
export const dismiss = (dialer: Dialer, id: string, auditors: CeremonyList['auditors']): Promise<unknown> =>
  Promise.allSettled(auditors.map((one) => dialer.call(one, LEAVE, { id }, AbortSignal.timeout(LEAVE_MS))));

export class DkgCoordinator {
  readonly #stop = new AbortController();
  /** Fires at the deadline, on an abort and on a failure. Its reason is a `CeremonyError`. */
  readonly signal = this.#stop.signal;
  readonly #entry: JournalEntry;
  readonly #tracker: StepTracker;
  readonly #unlock: () => void;
  readonly #timers: NodeJS.Timeout[];
  #closing?: Promise<void>;

  constructor(private readonly options: DkgCoordinatorOptions) {
    const { list, journal, signal } = options;
    const { id, ...file } = list;
    this.#entry = {
      version: 1,
      id,
      list: file,
      began: new Date().toISOString(),
      state: 'running',
      step: 'commit',
      waiting: [],
      poolKey: null,
      reason: null,
      findings: [],
    };
    this.#tracker = new StepTracker(list);
    signal?.throwIfAborted();
    this.#unlock = journal.lock();
    setMaxListeners(0, this.signal);
    signal?.addEventListener('abort', () => this.#halt('aborted', 'the command was interrupted'));
    const late = `its deadline of ${list.deadlineMs / 1000} s passed`;
    this.#timers = [
      setTimeout(() => this.#halt('failed', late, this.#tracker.toBlame), list.deadlineMs),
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
    check?: Check<Result>,
  ): Promise<Result[]> {
    const { list, dialer } = this.options;
    try {
      this.#tracker.begin();
      this.record({ step });
      const results = list.auditors.map(async (listed, auditor) => {
        const result = await this.#ask(auditor, (limit) => dialer.call(listed, route, request, limit));
        const flaw = check?.(result, auditor);
        if (flaw) throw this.#blame({ name: listed.name, ...flaw });
        this.#note(auditor);
        return result;
      });
      return await Promise.all(results);
    } catch (error) {
      this.#halt('failed', messageOf(error));
      await this.#close();
      throw this.signal.reason;
    }
  }

  record(changes: Partial<JournalEntry>): void {
    this.options.journal.write(Object.assign(this.#entry, { waiting: this.#tracker.waiting }, changes));
  }

  /** The roster is stored, so an abort or a deadline since the last step came too late. */
  finish(): Promise<void> {
    if (!this.#closing) Object.assign(this.#entry, { state: 'finished', reason: null, findings: [] });
    return this.#close();
  }

  abort(reason: string): Promise<void> {
    this.#halt('aborted', reason);
    return this.#close();
  }

  /** Repeats the call until the auditor has done the step. */
  async #ask<Result>(
    auditor: number,
    call: (limit: AbortSignal) => Promise<Progress<Result>>,
  ): Promise<Result> {
    const { list } = this.options;
    const unanswered = (error: unknown): Delay => {
      this.signal.throwIfAborted();
      if (error instanceof UnavailableError) return { state: 'absent', why: error.message };
      throw this.#blame({
        name: auditorAt(list, auditor).name,
        reason: `refused: ${quote(messageOf(error))}`,
      });
    };
    for (;;) {
      const answer = await withCallTimeout(this.signal, call).catch(unanswered);
      this.signal.throwIfAborted();
      if (answer.state === 'done') return answer.result;
      if (answer.state === 'complained') throw this.#blame(resolveComplaint(list, auditor, answer.complaint));
      this.#note(auditor, answer);
      await sleepUnlessAborted(this.signal);
    }
  }

  #note(auditor: number, delay?: Delay): void {
    const before = this.#tracker.note(auditor, delay);
    if (!isDeepStrictEqual(before, delay)) this.record({});
    if (delay?.state !== 'absent' || before?.state === 'absent') return;
    const { name, address } = auditorAt(this.options.list, auditor);
    this.options.onNotice?.(`Waiting for ${name} at ${address}.`);
  }

  /** Fails the ceremony, and gives the error to throw. */
  #blame(finding: Finding): unknown {
    this.#halt('failed', 'an auditor did not do its part', [finding]);
    return this.signal.reason;
  }

  /** Only the first cause is recorded. */
  #halt(state: 'failed' | 'aborted', reason: string, findings: Finding[] = []): void {
    if (this.signal.aborted || this.#closing) return;
    Object.assign(this.#entry, { state, reason: reason.replace(/\.$/, ''), findings });
    this.#stop.abort(new CeremonyError(this.#entry, this.options.journal.proofPath(this.#entry)));
  }

  #close(): Promise<void> {
    const { dialer, list } = this.options;
    for (const timer of this.#timers) clearTimeout(timer);
    this.#closing ??= dismiss(dialer, list.id, list.auditors)
      .then(() => this.record({ waiting: [] }))
      .finally(this.#unlock);
    return this.#closing;
  }
}
