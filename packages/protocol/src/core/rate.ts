/** A token bucket, kept as the time at which it will be full again. A rate of 0 sets no limit. */
export class Rate {
  readonly #intervalMs: number;
  #fullAtMs = 0;

  constructor(
    perMinute: number,
    private readonly burst: number,
  ) {
    this.#intervalMs = perMinute === 0 ? 0 : 60_000 / perMinute;
  }

  waitMs(nowMs: number): number {
    if (this.#intervalMs === 0) return 0;
    return Math.max(0, Math.ceil(this.#fullAtMs - nowMs - (this.burst - 1) * this.#intervalMs));
  }

  spend(nowMs: number): void {
    this.#fullAtMs = Math.max(this.#fullAtMs, nowMs) + this.#intervalMs;
  }
}
