import type { Context } from './context.ts';
import type { Timer } from './work.ts';

const MAX_BACKOFF = 8;

/** The timers of one proposal, which end together. */
export class TimerGroup {
  readonly #cancels = new Set<() => void>();
  #stopped = false;

  /** `settle` runs after each alarm, to act on what it changed. */
  constructor(
    private readonly context: Context,
    private readonly settle: () => void = () => {},
  ) {}

  after(delayMs: number, purpose: Timer['purpose'], alarm: () => void): void {
    if (this.#stopped) return;
    const cancel = this.context.after(delayMs, purpose, () => {
      this.#cancels.delete(cancel);
      alarm();
      if (!this.#stopped) this.settle();
    });
    this.#cancels.add(cancel);
  }

  /** Less and less often, so that a slow judge or a long partition does not fill the links. */
  repeat(alarm: () => void, backoff = 1): void {
    this.after(this.context.timeouts.repeatMs * backoff, 'repeat', () => {
      alarm();
      this.repeat(alarm, Math.min(2 * backoff, MAX_BACKOFF));
    });
  }

  stop(): void {
    this.#stopped = true;
    for (const cancel of this.#cancels) cancel();
    this.#cancels.clear();
  }
}
