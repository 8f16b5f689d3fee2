/** Lets items go in groups. The first after a calm goes at once, and those close behind it wait for each other. */
export class Batcher<Item> {
  readonly #waiting: Item[] = [];
  #gap: NodeJS.Timeout | undefined;

  /** A group leaves when it reaches `size`, or `gapMs` after the last one did. */
  constructor(
    private readonly limits: { size: number; gapMs: number },
    private readonly depart: (item: Item) => void,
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
    for (const item of group) this.depart(item);
  }
}
