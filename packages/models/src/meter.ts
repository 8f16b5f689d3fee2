/**
 * A meter counts, caches and budgets every model call made inside its `run`, by any client, so that
 * agents and judges need not know of it. Outside a meter, a client just calls its server.
 *
 * A meter made inside another shares its cache, budget and signal, and adds to its count.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import { UnavailableError } from '@venire/protocol';
import type { CallCache } from './cache.ts';
import type { ChatRequest, Completion } from './chat.ts';
import type { Endpoint } from './endpoint.ts';
import { tokensOf, totalUsage, type Usage, usageOf } from './usage.ts';

export interface MeterOptions {
  cache?: CallCache;
  /** No call goes to a server once this many tokens are paid for. Calls under way still finish. */
  budgetTokens?: number;
  /** Calls under different samples never share a cached reply. The default is the outer meter's, or 0. */
  sample?: number;
  signal?: AbortSignal;
}

export interface ModelCall {
  endpoint: Endpoint;
  request: ChatRequest;
  signal: AbortSignal | undefined;
  send(signal: AbortSignal): Promise<Completion>;
  holdsKey(completion: Completion): boolean;
}

export class BudgetSpent extends UnavailableError {
  override readonly name: string = 'BudgetSpent';
}

const ambient = new AsyncLocalStorage<Meter>();

export class Meter {
  static current(): Meter | undefined {
    return ambient.getStore();
  }

  usage: Usage = totalUsage([]);
  /** This leaves out what the cache answered. */
  paidTokens = 0;
  /** The latest error of each kind, even if its caller hid it, as a judge does when it abstains. */
  readonly failures = new Map<string, Error>();

  readonly #options: MeterOptions;
  /** This meter, then those around it. */
  readonly #chain: Meter[];
  readonly #timesAsked = new Map<string, number>();

  constructor(options: MeterOptions = {}) {
    const outer = Meter.current();
    this.#options = options;
    this.#chain = [this, ...(outer ? outer.#chain : [])];
  }

  run<T>(work: () => T): T {
    return ambient.run(this, work);
  }

  /** Counts calls that no meter saw, such as those of a judge in another process. */
  charge(usage: Partial<Usage>): void {
    this.#count(totalUsage([usage]), true);
  }

  async complete(call: ModelCall): Promise<Completion> {
    const cache = this.#setting('cache');
    try {
      if (!cache) return await this.#pay(call);
      const hash = this.#hashOf(call);
      return await cache.inTurn(hash, async () => {
        const hit = cache.get(hash);
        if (!hit) return this.#pay(call, (completion, modelMs) => cache.set(hash, { completion, modelMs }));
        this.#count({ ...usageOf(call.request, hit.completion, hit.modelMs), cachedCalls: 1 }, false);
        return hit.completion;
      });
    } catch (error) {
      // A call that its caller cancelled has not failed.
      if (error instanceof Error && !call.signal?.aborted) {
        const kind = 'kind' in error ? String(error.kind) : error.name;
        for (const meter of this.#chain) meter.failures.set(kind, error);
      }
      throw error;
    }
  }

  async #pay(call: ModelCall, keep?: (completion: Completion, modelMs: number) => void): Promise<Completion> {
    for (const meter of this.#chain) {
      const { budgetTokens = Number.POSITIVE_INFINITY } = meter.#options;
      if (meter.paidTokens >= budgetTokens) {
        throw new BudgetSpent(
          `The budget of ${budgetTokens} tokens is spent (${meter.paidTokens} paid for).`,
        );
      }
    }
    const signals = [call.signal, ...this.#chain.map((meter) => meter.#options.signal)];
    const startedMs = performance.now();
    const completion = await call.send(AbortSignal.any(signals.filter((signal) => signal !== undefined)));
    const modelMs = Math.round(performance.now() - startedMs);
    this.#count(usageOf(call.request, completion, modelMs), true);
    if (!call.holdsKey(completion)) keep?.(completion, modelMs);
    return completion;
  }

  #count(usage: Usage, paid: boolean): void {
    for (const meter of this.#chain) {
      meter.usage = totalUsage([meter.usage, usage]);
      if (paid) meter.paidTokens += tokensOf(usage);
    }
  }

  #hashOf({ endpoint: { baseUrl, model }, request }: ModelCall): string {
    const { messages, tools, temperature, maxTokens, replySchema } = request;
    const sample = this.#setting('sample') ?? 0;
    const hash = sha256([baseUrl, model, messages, tools, temperature, maxTokens, replySchema, sample]);
    if (temperature === 0) return hash;
    // A request that is repeated at a temperature above 0 must get a new sample.
    const times = (this.#timesAsked.get(hash) ?? 0) + 1;
    this.#timesAsked.set(hash, times);
    return sha256([hash, times]);
  }

  #setting<Name extends keyof MeterOptions>(name: Name): MeterOptions[Name] {
    return this.#chain.map((meter) => meter.#options[name]).find((value) => value !== undefined);
  }
}

const sha256 = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Runs work under a meter of its own, and gives what its model calls cost. */
export async function metered<T>(
  work: () => Promise<T>,
  options?: MeterOptions,
): Promise<{ value: T; usage: Usage }> {
  const meter = new Meter(options);
  const value = await meter.run(work);
  return { value, usage: meter.usage };
}
