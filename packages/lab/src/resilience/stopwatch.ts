import { type Call, type Completion, Meter } from '@venire/models';

/** Answers in a server's place. */
export type StandIn = (request: Call['request']) => Completion;

/**
 * A meter that also times the longest chain of calls that waited for each other. Judges work side by side, so the
 * sum of their times would overstate the wait, and the wall clock would count a cached reply as instant.
 */
export class Stopwatch extends Meter {
  latencyMs = 0;

  constructor(private readonly standIn?: StandIn) {
    super();
  }

  override async complete(call: Call): Promise<Completion> {
    const { standIn, latencyMs: startMs } = this;
    const own = this.run(() => new Meter());
    const completion = await own.complete(
      standIn ? { ...call, send: async () => standIn(call.request) } : call,
    );
    this.latencyMs = Math.max(this.latencyMs, startMs + own.usage.modelMs);
    return completion;
  }
}
