/** Simulated time. It jumps from one scheduled action to the next, so waiting costs nothing. */
export class Clock {
  nowMs = 0;
  /** The next action is last. Most are due soon, so they are inserted near that end. */
  readonly #schedule: { atMs: number; action: () => void }[] = [];

  /** Actions with equal times run in the order in which they were scheduled. */
  after(delayMs: number, action: () => void): void {
    const atMs = this.nowMs + delayMs;
    const index = this.#schedule.findLastIndex((other) => other.atMs > atMs) + 1;
    this.#schedule.splice(index, 0, { atMs, action });
  }

  /** Runs actions until `done` holds or `limitMs` have passed, and returns whether it holds. */
  runUntil(done: () => boolean, limitMs: number): boolean {
    const endMs = this.nowMs + limitMs;
    while (!done()) {
      const next = this.#schedule.at(-1);
      if (!next || next.atMs > endMs) {
        this.nowMs = endMs;
        return false;
      }
      this.#schedule.pop();
      this.nowMs = next.atMs;
      next.action();
    }
    return true;
  }

  runFor(durationMs: number): void {
    this.runUntil(() => false, durationMs);
  }
}
