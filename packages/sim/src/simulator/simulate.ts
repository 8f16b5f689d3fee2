import { setImmediate as breathe } from 'node:timers/promises';
import type { Captures } from '../checkers/draws.ts';
import { realSignatures, STAND_IN } from '../world/cluster.ts';
import { addCounts, type Counts } from './coverage.ts';
import { PLANTS, type PlantName } from './plants.ts';
import { runSeed, type Violation } from './run.ts';

/** A seed that is a multiple of this runs on Ed25519 and BLS. */
export const REAL_SIGNATURES_EVERY = 100;

export interface Simulation {
  seeds: number;
  /** The first seed. */
  from?: number;
  plant?: PlantName;
  /** Ends the simulation early. It is asked after each seed. */
  until?(report: SimulationReport): boolean;
  log?(line: string): void;
}

export interface SimulationReport {
  /** How many were run. */
  seeds: number;
  /** Proposals that ended in a certificate. */
  decided: number;
  violations: Violation[];
  realSignatureSeeds: number;
  /** Seeds, by the number of auditors. */
  poolSizes: Counts;
  /** Departures from the protocol, by behaviour. */
  fired: Counts;
  counts: Counts;
  captures: Captures;
}

export async function simulate({
  seeds,
  from = 1,
  plant,
  until,
  log,
}: Simulation): Promise<SimulationReport> {
  const report: SimulationReport = {
    ...{ seeds: 0, decided: 0, violations: [], realSignatureSeeds: 0, poolSizes: {}, fired: {}, counts: {} },
    captures: { draws: 0, captured: 0, expected: 0 },
  };
  for (let seed = from; seed < from + seeds; seed++) {
    const real = seed % REAL_SIGNATURES_EVERY === 0;
    const signatures = real ? await realSignatures() : STAND_IN;
    const run = runSeed(seed, { signatures, plant: plant && PLANTS[plant], log });
    report.seeds++;
    report.decided += run.decided;
    report.violations.push(...run.violations);
    report.realSignatureSeeds += Number(real);
    addCounts(report.poolSizes, { [run.auditors]: 1 });
    addCounts(report.fired, run.fired);
    addCounts(report.counts, run.counts);
    for (const key of ['draws', 'captured', 'expected'] as const) report.captures[key] += run.captures[key];
    if (until?.(report)) break;
    // A run never yields, so signals and the progress bar get their turn here.
    await breathe();
  }
  return report;
}
