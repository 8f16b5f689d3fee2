interface Appointment {
  atMs: number;
  /** Breaks ties, so that equal times keep the order in which they were made. */
  turn: number;
  action: () => void;
}

const earlier = (a: Appointment, b: Appointment): boolean =>
  a.atMs < b.atMs || (a.atMs === b.atMs && a.turn < b.turn);

/** Simulated time. It jumps from one appointment to the next, so waiting costs nothing. */
export class Clock {
  nowMs = 0;
  readonly #heap: Appointment[] = [];
  #turns = 0;

  after(delayMs: number, action: () => void): void {
    const heap = this.#heap;
    const added = { atMs: this.nowMs + delayMs, turn: this.#turns++, action };
    let place = heap.length;
    while (place > 0) {
      const parent = heap[(place - 1) >> 1] as Appointment;
      if (!earlier(added, parent)) break;
      heap[place] = parent;
      place = (place - 1) >> 1;
    }
    heap[place] = added;
  }

  /** Keeps appointments until `done` holds or `limitMs` have passed. Says whether it holds. */
  runUntil(done: () => boolean, limitMs: number): boolean {
    const endMs = this.nowMs + limitMs;
    while (!done()) {
      const [next] = this.#heap;
      if (!next || next.atMs > endMs) {
        this.nowMs = endMs;
        return false;
      }
      this.#removeFirst();
      this.nowMs = next.atMs;
      next.action();
    }
    return true;
  }

  runFor(durationMs: number): void {
    this.runUntil(() => false, durationMs);
  }

  #removeFirst(): void {
    const heap = this.#heap;
    const last = heap.pop();
    if (!last || heap.length === 0) return;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      const right = heap[child + 1];
      if (right && earlier(right, heap[child] as Appointment)) child++;
      const first = heap[child] as Appointment;
      if (!earlier(first, last)) break;
      heap[place] = first;
      place = child;
    }
    heap[place] = last;
  }
}
