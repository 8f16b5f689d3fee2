/** Releases items in groups. The first after an idle period is released at once, and those close behind it wait. */
export class Batcher<Item> {
  readonly #waiting: Item[] = [];
  #gap: NodeJS.Timeout | undefined;

  /** A group is released when it reaches `size`, or `gapMs` after the last group. */
  constructor(
    private readonly limits: { size: number; gapMs: number },
    private readonly onRelease: (item: Item) => void,
  ) {}

  add(item: Item): void {
    this.#waiting.push(item);
    if (!this.#gap || this.#waiting.length >= this.limits.size) this.#release();
  }

  /** Takes back what is waiting, and leaves no timer. */
  recall(): Item[] {
    clearTimeout(this.#gap);
    this.#gap = undefined;
    return this.#waiting.splice(0);
  }

  #release(): void {
    const group = this.recall();
    if (group.length > 0) this.#gap = setTimeout(() => this.#release(), this.limits.gapMs);
    for (const item of group) this.onRelease(item);
  }
}
