import type { Context } from './context.ts';
import type { Timer } from './work.ts';

const MAX_BACKOFF = 8;

/** The timers of one proposal, which end together. */
export class TimerGroup {
  readonly #cancels = new Set<() => void>();
  #stopped = false;

  /** `settle` runs after each callback, to act on what it changed. */
  constructor(
    private readonly context: Context,
    private readonly settle: () => void = () => {},
  ) {}

  after(delayMs: number, purpose: Timer['purpose'], callback: () => void): void {
    if (this.#stopped) return;
    const cancel = this.context.after(delayMs, purpose, () => {
      this.#cancels.delete(cancel);
      callback();
      if (!this.#stopped) this.settle();
    });
    this.#cancels.add(cancel);
  }

  /** Repeats with exponential back-off, so that a slow judge or a long partition does not fill the links. */
  repeat(callback: () => void, backoff = 1): void {
    this.after(this.context.timeouts.repeatMs * backoff, 'repeat', () => {
      callback();
      this.repeat(callback, Math.min(2 * backoff, MAX_BACKOFF));
    });
  }

  stop(): void {
    this.#stopped = true;
    for (const cancel of this.#cancels) cancel();
    this.#cancels.clear();
  }
}
