import { quote } from '../calls.ts';
import type { Finding } from './rounds/findings.ts';
import { auditorAt, type CeremonyList } from './rounds/list.ts';

/** What was last heard of an auditor that has not done the step. */
export type Delay =
  { state: 'unheard' } | { state: 'absent'; why: string } | { state: 'working'; lacking: number[] };

/** Who a step is waiting for, and why. */
export class StepTracker {
  readonly #delays = new Map<number, Delay>();

  constructor(private readonly list: CeremonyList) {}

  begin(): void {
    for (const auditor of this.list.auditors.keys()) this.#delays.set(auditor, { state: 'unheard' });
  }

  /** An undefined delay means that the auditor is done. Returns the previous delay. */
  note(auditor: number, delay?: Delay): Delay | undefined {
    const before = this.#delays.get(auditor);
    if (delay) this.#delays.set(auditor, delay);
    else this.#delays.delete(auditor);
    return before;
  }

  get waiting(): Finding[] {
    return [...this.#delays].map((entry) => this.#findingOf(...entry));
  }

  /** An auditor is not blamed if it lacks only the shares of absent auditors. */
  get toBlame(): Finding[] {
    const isAbsent = (dealer: number): boolean => this.#delays.get(dealer)?.state === 'absent';
    const isExcused = (delay: Delay): boolean =>
      delay.state === 'working' && delay.lacking.length > 0 && delay.lacking.every(isAbsent);
    return [...this.#delays].flatMap(([auditor, delay]) =>
      isExcused(delay) ? [] : this.#findingOf(auditor, delay),
    );
  }

  #findingOf(auditor: number, delay: Delay): Finding {
    const { name } = auditorAt(this.list, auditor);
    if (delay.state === 'unheard') return { name, reason: 'has not answered' };
    if (delay.state === 'absent') return { name, reason: `is absent: ${quote(delay.why)}` };
    // A withheld share cannot be told from one that is falsely reported missing, so both auditors are named.
    const dealers = delay.lacking.flatMap((dealer) => this.list.auditors[dealer]?.name ?? []).join(', ');
    return { name, reason: dealers ? `says that it has no share from ${dealers}` : 'is still at work' };
  }
}
