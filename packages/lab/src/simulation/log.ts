/** The simulator's run log: a trial for each seed, and its whole report as the result. */

import { RunLogWriter } from '@venire/report';
import type { SimulationReport } from '@venire/sim';
import { z } from 'zod';

const count = z.int().min(0);

export const parametersSchema = z.object({ seeds: count, from: count, plant: z.string().optional() });

export const seedSchema = z.object({
  seed: count,
  decided: count,
  realSignatures: z.boolean(),
  violations: z.array(z.object({ guarantee: z.string(), detail: z.string() })),
  draws: count,
  captured: count,
  expected: z.number().min(0),
});

export class SimulationLog {
  readonly #writer: RunLogWriter;
  readonly #from: number;
  #before = { decided: 0, real: 0, violations: 0, draws: 0, captured: 0, expected: 0 };

  constructor(path: string, parameters: z.infer<typeof parametersSchema>) {
    this.#writer = new RunLogWriter(path, 'simulate', parameters);
    this.#from = parameters.from;
  }

  /** Takes the running totals after each seed. */
  seed({ seeds, decided, realSignatureSeeds: real, violations, captures }: SimulationReport): void {
    const before = this.#before;
    this.#before = { decided, real, violations: violations.length, ...captures };
    this.#writer.trial(0, {
      seed: this.#from + seeds - 1,
      decided: decided - before.decided,
      realSignatures: real > before.real,
      violations: violations.slice(before.violations),
      draws: captures.draws - before.draws,
      captured: captures.captured - before.captured,
      expected: captures.expected - before.expected,
    } satisfies z.infer<typeof seedSchema>);
  }

  end(report: SimulationReport): void {
    this.#writer.result(0, report);
    this.#writer.end();
  }
}
