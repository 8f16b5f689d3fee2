import { EXTENT, type Route, type Slice, type SliceRequest } from '@venire/node';
import { type Chain, toHex } from '@venire/protocol';
import { LRUCache } from 'lru-cache';
import type { Source } from './source.ts';

/** What one request may spend on counting. The page asks again for the rest. */
const BUDGET_MS = 200;
/** Audits in the newest slices may still be open. Older ones change only by a late vote, and past the horizon not at all. */
const FRESH_SLICES = 2;
const STALE_MS = 30_000;

interface Kept<Counts> {
  slice: Slice<Counts>;
  dueMs: number;
}

export interface Counted<Counts> {
  /** Newest first. */
  slices: (Slice<Counts> & { epoch: number })[];
  /** Audits in all of the peer's ledgers. */
  total: number;
  /** Some slices that were wanted are yet to be read. */
  counting: boolean;
}

/** Keeps what a peer has counted, so that a large ledger is read once, a little at each request. */
export class Slices<Counts> {
  readonly #kept: LRUCache<string, Kept<Counts>>;

  constructor(
    private readonly route: Route<SliceRequest, Slice<Counts>>,
    private readonly rowsEach: number,
    private readonly maxSlices: number,
  ) {
    this.#kept = new LRUCache({ max: 3 * maxSlices });
  }

  /** From the newest slice back, until `isEnough` says so of one. */
  async read(
    source: Source,
    chain: Chain,
    isEnough: (slice: Slice<Counts>) => boolean = () => false,
  ): Promise<Counted<Counts>> {
    const extent = (await source.ask(EXTENT, {})).slice(0, chain.epochs);
    const counted: Counted<Counts> = {
      slices: [],
      total: extent.reduce((sum, rows) => sum + rows, 0),
      counting: false,
    };
    const deadlineMs = performance.now() + BUDGET_MS;
    const stale: (() => Promise<unknown>)[] = [];

    for (const { epoch, slice, rows } of this.#newestFirst(extent)) {
      const roster = chain.at(epoch);
      const key = `${toHex(source.member.key)} ${roster.id} ${slice}`;
      const fetch = async (): Promise<Kept<Counts>> => {
        const read = await source.ask(this.route, { epoch, slice });
        const settled = Date.now() - read.newestMs > 2 * roster.policy.timeouts.horizonMs;
        const kept = { slice: read, dueMs: settled ? Infinity : Date.now() + STALE_MS };
        this.#kept.set(key, kept);
        return kept;
      };
      let kept = this.#kept.get(key);
      const fresh = counted.slices.length < FRESH_SLICES;
      if (!kept || kept.slice.rows < rows || (fresh && kept.dueMs < Infinity)) {
        counted.counting = !fresh && performance.now() > deadlineMs;
        if (counted.counting) break;
        kept = await fetch();
      } else if (kept.dueMs < Date.now()) stale.push(fetch);
      counted.slices.push({ ...kept.slice, epoch });
      if (counted.slices.length >= this.maxSlices || isEnough(kept.slice)) break;
    }
    for (const fetch of stale) if (performance.now() < deadlineMs) await fetch();
    return counted;
  }

  *#newestFirst(extent: number[]): Iterable<SliceRequest & { rows: number }> {
    for (const [epoch, last] of [...extent.entries()].reverse()) {
      for (let slice = Math.ceil(last / this.rowsEach) - 1; slice >= 0; slice--)
        yield { epoch, slice, rows: Math.min(this.rowsEach, last - slice * this.rowsEach) };
    }
  }
}
