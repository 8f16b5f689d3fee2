import { type Completion, Meter, type ModelCall } from '@venire/models';

/** Answers in place of a server, for a dry run. */
export type StubModel = (request: ModelCall['request']) => Completion;

/**
 * A meter that also times the longest chain of calls that waited for each other. Judges work in parallel,
 * so the sum of their times would overstate the wait, and the clock would count a cached reply as instant.
 */
export class LatencyMeter extends Meter {
  latencyMs = 0;

  constructor(private readonly stub?: StubModel) {
    super();
  }

  override async complete(call: ModelCall): Promise<Completion> {
    const { stub, latencyMs: startMs } = this;
    const own = this.run(() => new Meter());
    const completion = await own.complete(stub ? { ...call, send: async () => stub(call.request) } : call);
    this.latencyMs = Math.max(this.latencyMs, startMs + own.usage.modelMs);
    return completion;
  }
}
