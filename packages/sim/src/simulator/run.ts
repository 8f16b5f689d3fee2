import { inspect } from 'node:util';
import { messageOf } from '@venire/protocol';
import { compromise } from '../adversary/behaviours.ts';
import { Coalition } from '../adversary/coalition.ts';
import { type Captures, countCaptures } from '../checkers/draws.ts';
import { EVENTUAL, firstBreach, GUARANTEES, type Guarantee } from '../checkers/guarantees.ts';
import { Transcript } from '../checkers/transcript.ts';
import { Random } from '../random.ts';
import { generateCluster, type Signatures } from '../world/cluster.ts';
import { World } from '../world/world.ts';
import { type Counts, Coverage } from './coverage.ts';
import { FaultInjector } from './fault-injector.ts';
import type { Plant } from './plants.ts';
import { drawScenario, type Scenario } from './scenario.ts';
import { trace } from './trace.ts';
import { Workload } from './workload.ts';

/** Calm time in which everything must be decided. It is only ever used up by a run that fails. */
const CALM_LIMIT_MS = 300_000;
const LOOK_EVERY_MS = 500;
/** In a seed that is a multiple of this, honest peers' messages too are all encoded, decoded and verified. */
const FULL_WIRE_EVERY = 10;

export interface Violation {
  seed: number;
  /** `error` is a core that threw, or an honest peer that sent what no peer would accept. */
  guarantee: Guarantee | 'error';
  detail: string;
}

export interface RunResult {
  auditors: number;
  decided: number;
  /** The first breach of each guarantee. */
  violations: Violation[];
  fired: Counts;
  counts: Counts;
  captures: Captures;
}

export interface RunOptions {
  signatures: Signatures;
  plant?: Plant;
  /** Is told the scenario, and then each thing that happens. */
  log?(line: string): void;
}

/** One run, which is a function of its seed and its options. */
export function runSeed(seed: number, { signatures, plant, log }: RunOptions): RunResult {
  const random = new Random(seed);
  const scenario = drawScenario(random.fork('scenario'));
  const unpatch = plant?.patch?.(signatures);
  try {
    const cast = generateCluster(scenario.casting, random.fork('keys'), signatures);
    plant?.weaken?.(cast.roster);
    const { compromised } = scenario;
    const cabal = new Coalition(
      cast.roster,
      new Map([...cast.secrets.entries()].filter(([member]) => compromised.has(member))),
    );
    const world = new World(cast, random.fork('world'), {
      trustHonest: seed % FULL_WIRE_EVERY !== 0,
      wrap: (member) =>
        compromised.has(member) ? compromise(cabal, compromised.get(member) ?? []) : undefined,
    });
    const transcript = new Transcript(world, cabal);
    const census = new Coverage(transcript);
    world.watch(transcript);
    world.watch(census);
    if (log) world.watch(trace(scenario, transcript, log));

    const violations = check(transcript, () => play(scenario, transcript, random), log).map((one) => ({
      seed,
      ...one,
    }));
    const { auditors } = scenario.casting;
    return {
      auditors,
      violations,
      fired: cabal.fired,
      captures: countCaptures(transcript),
      ...census.close(),
    };
  } finally {
    unpatch?.();
  }
}

function check(transcript: Transcript, run: () => void, log: RunOptions['log']): Omit<Violation, 'seed'>[] {
  transcript.world.watch({
    refused(from, { message }) {
      if (!transcript.cabal.has(from))
        throw new Error(`${transcript.name(from)} sent a bad message: ${message}`);
    },
  });
  const breaches = (guarantees: Guarantee[]): Omit<Violation, 'seed'>[] =>
    guarantees.flatMap((guarantee) => {
      const detail = firstBreach(transcript, guarantee);
      return detail ? { guarantee, detail } : [];
    });
  try {
    run();
  } catch (error) {
    log?.(inspect(error));
    const lasting = GUARANTEES.filter((guarantee) => !EVENTUAL.includes(guarantee));
    return [...breaches(lasting), { guarantee: 'error', detail: messageOf(error) }];
  }
  return breaches(GUARANTEES);
}

function play({ climate, doomed, outputs, lingers }: Scenario, transcript: Transcript, random: Random): void {
  const { world } = transcript;
  const { clock } = world;
  const weather = new FaultInjector(world, climate, random.fork('weather'), transcript.dead);
  const workload = new Workload(transcript, random.fork('workload'));
  const moment = (): number => random.between(0, climate.faultPhaseMs - 1);
  world.watch(workload);
  world.start();

  const calmOutputs = Math.ceil(outputs / 3);
  for (let output = calmOutputs; output < outputs; output++) clock.after(moment(), () => workload.produce());
  for (const auditor of doomed) {
    clock.after(moment(), () => {
      transcript.dead.add(auditor);
      world.peer(auditor).crash();
    });
  }
  clock.runFor(climate.faultPhaseMs);

  weather.calmDown();
  transcript.calm = true;
  workload.readInboxes();
  for (let output = 0; output < calmOutputs; output++) {
    clock.runFor(random.between(1, LOOK_EVERY_MS));
    workload.produce();
  }
  if (!settle(transcript) || !lingers) return;
  clock.runFor(2 * world.roster.policy.timeouts.horizonMs);
  settle(transcript);
}

/** Runs until two looks in a row find nothing left to do, so that no message still on its way is missed. */
function settle(transcript: Transcript): boolean {
  const { faults, timeouts } = transcript.world.roster.policy;
  // Colluders may lead f rounds in a row after a first that failed, and round r has four time-outs of (r + 1) × roundMs.
  const limitMs = Math.max(CALM_LIMIT_MS, 2 * timeouts.roundMs * (faults + 1) * (faults + 2));
  let quietLooks = 0;
  for (let waitedMs = 0; quietLooks < 2 && waitedMs < limitMs; waitedMs += LOOK_EVERY_MS) {
    transcript.world.clock.runFor(LOOK_EVERY_MS);
    quietLooks = EVENTUAL.some((guarantee) => firstBreach(transcript, guarantee)) ? 0 : quietLooks + 1;
  }
  return quietLooks === 2;
}
