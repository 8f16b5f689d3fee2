/** Rates and latency, over a window that ends now. */

import { bySupport, SLICE_ROWS, TIMINGS, type Timing } from '@venire/node';
import { nameSchema } from '@venire/protocol';
import { z } from 'zod';
import { Slices } from '../cluster/slices.ts';
import type { Source } from '../cluster/source.ts';
import type { Watch } from '../cluster/watch.ts';
import type { Activity, Fate, Latency } from '../views.ts';
import { fateOf } from './rows.ts';

const MINUTE_MS = 60_000;
const WINDOWS_MS = [5, 60, 24 * 60, 7 * 24 * 60].map((minutes) => minutes * MINUTE_MS);
const BUCKETS = 60;
const MAX_AUDITS = 50_000;
/** Left to itself, the window is the shortest that holds this many of the latest audits. */
const TELLING_AUDITS = 100;

export const activityQuery = z.object({
  view: nameSchema.optional(),
  window: z.coerce
    .number()
    .int()
    .min(MINUTE_MS)
    .max(366 * 24 * 60 * MINUTE_MS)
    .optional(),
});

type Sample = Omit<Timing, 'state'> & { state: Fate };

const groupBy = <T, Key>(items: T[], keyOf: (item: T) => Key): [Key, T[]][] =>
  bySupport(items, keyOf).map((group) => [keyOf(group[0]), group]);

/** By nearest rank. */
function latencyOf(samples: Sample[]): Latency {
  const sorted = Float64Array.from(samples, ({ tookMs }) => tookMs ?? 0).sort();
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return { medianMs: quantile(0.5), p95Ms: quantile(0.95) };
}

function latenciesOf(samples: Sample[]): ['sentry' | 'pool', Latency][] {
  return (['sentry', 'pool'] as const).flatMap((path) => {
    const timed = samples.filter((sample) => sample.path === path && sample.tookMs !== null);
    return timed.length > 0 ? [[path, latencyOf(timed)]] : [];
  });
}

const statesOf = (samples: Sample[]): [Fate, number][] =>
  groupBy(samples, ({ state }) => state).map(([state, { length }]) => [state, length]);

function summarise(samples: Sample[], fromMs: number, toMs: number): Omit<Activity, 'read' | 'complete'> {
  const bucketMs = Math.max(1, Math.ceil((toMs - fromMs) / BUCKETS / 1000)) * 1000;
  // Aligned to the clock, so that a bar keeps its height as the window moves.
  const buckets = groupBy(samples, ({ heldSinceMs }) => heldSinceMs - (heldSinceMs % bucketMs)).sort(
    ([a], [b]) => a - b,
  );
  return {
    ...{ fromMs, toMs, bucketMs },
    counts: buckets.flatMap(([atMs, some]) =>
      statesOf(some).map(([state, count]) => ({ atMs, state, count })),
    ),
    latencies: buckets.flatMap(([atMs, some]) =>
      latenciesOf(some).map(([path, of]) => ({ atMs, path, ...of })),
    ),
    totals: Object.fromEntries(statesOf(samples)),
    latency: Object.fromEntries(latenciesOf(samples)),
  };
}

export class ActivityPage {
  readonly #pulse = new Slices(TIMINGS, SLICE_ROWS.timings, MAX_AUDITS / SLICE_ROWS.timings);

  constructor(private readonly watch: Watch) {}

  async read({ view, window }: z.infer<typeof activityQuery>): Promise<Activity> {
    return (await this.watch.askOne((source) => this.#readFrom(source, window), { view })).answer;
  }

  async #readFrom(source: Source, chosenMs: number | undefined): Promise<Activity> {
    const { chain } = this.watch;
    const windowMs = chosenMs ?? (await this.#tellingWindowMs(source));
    const startMs = Date.now() - windowMs;
    const isOlder = ({ heldSinceMs }: { heldSinceMs: number }): boolean => heldSinceMs < startMs;
    const { slices, total } = await this.#pulse.read(source, chain, ({ counts }) => counts.some(isOlder));
    const samples = slices.flatMap(({ epoch, counts }) =>
      counts.map((beat) => ({ ...beat, state: fateOf(chain, epoch, beat.state) })),
    );
    const complete = samples.length >= total || samples.some(isOlder);
    const nowMs = startMs + windowMs;
    // Or the time that was not read would pass for a quiet one.
    const fromMs = complete
      ? startMs
      : samples.reduce((least, { heldSinceMs }) => Math.min(least, heldSinceMs), nowMs - 1000);
    return {
      read: source.name,
      complete,
      ...summarise(
        samples.filter((sample) => !isOlder(sample)),
        fromMs,
        nowMs,
      ),
    };
  }

  async #tellingWindowMs(source: Source): Promise<number> {
    let seen = 0;
    const { slices } = await this.#pulse.read(source, this.watch.chain, ({ rows }) => {
      seen += rows;
      return seen >= TELLING_AUDITS;
    });
    const agesMs = slices.flatMap(({ counts }) => counts.map(({ heldSinceMs }) => Date.now() - heldSinceMs));
    const ageMs =
      agesMs
        .sort((a, b) => a - b)
        .slice(0, TELLING_AUDITS)
        .at(-1) ?? 0;
    return WINDOWS_MS.find((windowMs) => windowMs >= ageMs) ?? Math.max(...WINDOWS_MS);
  }
}
