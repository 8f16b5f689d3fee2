/** A queue for each owner, served in turn, so that one owner's flood delays the others by one item at most. */
export class FairQueue<Owner, Item> {
  readonly #lanes = new Map<Owner, { items: Item[]; weight: number }>();

  constructor(
    private readonly maxWeight: number,
    private readonly weigh: (item: Item) => number,
  ) {}

  get empty(): boolean {
    return this.#lanes.size === 0;
  }

  /** Says whether the owner had room for it. */
  push(owner: Owner, item: Item): boolean {
    const lane = this.#lanes.get(owner) ?? { items: [], weight: 0 };
    if (lane.weight + this.weigh(item) > this.maxWeight) return false;
    lane.items.push(item);
    lane.weight += this.weigh(item);
    this.#lanes.set(owner, lane);
    return true;
  }

  shift(): Item | undefined {
    for (const [owner, lane] of this.#lanes) {
      const item = lane.items.shift();
      if (item !== undefined) lane.weight -= this.weigh(item);
      // A map keeps the order of insertion, so this sends the owner to the back.
      this.#lanes.delete(owner);
      if (lane.items.length > 0) this.#lanes.set(owner, lane);
      return item;
    }
    return undefined;
  }
}
