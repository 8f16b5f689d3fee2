import { type MemberIndex, majority, maxFaults } from '@venire/protocol';
import { type BehaviourName, behavioursOf } from '../adversary/behaviours.ts';
import type { Random } from '../random.ts';
import type { ClusterSpec } from '../world/cluster.ts';

/** A run costs about N², and most faults need only four auditors to show. */
const POOL_SIZES = [
  [4, 55],
  [7, 31],
  [8, 9],
  [10, 4.5],
  [31, 0.5],
] as const;

/** These need more luck than the others to find an opening, so they get more runs. */
const ON_AGREEMENT: BehaviourName[] = ['sign-both-ways', 'hand-pick', 'forget-lock'];

/** How badly things go in the fault phase. All but the length are probabilities. */
export interface FaultProfile {
  faultPhaseMs: number;
  loss: number;
  duplication: number;
  /** That a message is held back for long enough to arrive after time-outs. */
  lateness: number;
  crashPerWrite: number;
  judgeNoise: number;
  judgeSlowness: number;
}

/** What a seed decides before its run begins. */
export interface Scenario {
  casting: ClusterSpec;
  compromised: Map<MemberIndex, BehaviourName[]>;
  /** Auditors that crash in the fault phase and never return. With the compromised ones they are at most f. */
  doomed: MemberIndex[];
  climate: FaultProfile;
  outputs: number;
  /** Whether the run goes on for twice the horizon after all is decided, to meet late challenges. */
  lingers: boolean;
}

export function drawScenario(random: Random): Scenario {
  const auditors = random.weighted(POOL_SIZES);
  const faults = maxFaults(auditors);
  const colluders = random.chance(0.7) ? faults : random.between(0, faults);
  const doomed = random.chance(0.5) ? faults - colluders : 0;
  // Neighbours lead one after another, which is the worst case for the agreement.
  const first = random.between(0, auditors - 1);
  const ring = Array.from({ length: auditors }, (_, place) => (first + place) % auditors);
  const order = random.chance(0.7) ? ring : random.sample(ring, auditors);

  const compromised = new Map<MemberIndex, BehaviourName[]>();
  const plot = drawPlot(random);
  for (const auditor of order.slice(0, colluders)) {
    compromised.set(auditor, random.chance(0.9) ? plot : drawPlot(random));
  }
  for (const agent of random.sample([0, 1, 2], random.pick([0, 1, 1, 2]))) {
    compromised.set(auditors + agent, random.sample(behavioursOf('agent'), random.between(1, 2)));
  }
  if (ON_AGREEMENT.some((name) => plot.includes(name)) && random.chance(0.4)) {
    compromised.set(auditors + random.between(0, 2), ['grind-leader']);
  }
  return {
    casting: drawCasting(random, auditors, plot),
    compromised,
    doomed: order.slice(colluders, colluders + doomed),
    climate: {
      faultPhaseMs: random.between(2000, 8000),
      loss: random.pick([0, 0.02, 0.1, 0.3]),
      duplication: random.pick([0, 0.1]),
      lateness: random.pick([0, 0.05, 0.3]),
      crashPerWrite: random.pick([0, 0.01, 0.05]),
      judgeNoise: random.pick([0, 0.1, 0.4]),
      judgeSlowness: random.pick([0, 0.1, 0.4]),
    },
    outputs: auditors > 10 ? 2 : random.between(2, 5),
    lingers: auditors <= 10 && random.chance(0.15),
  };
}

function drawPlot(random: Random): BehaviourName[] {
  const onAgreement = random.sample(ON_AGREEMENT, random.pick([0, 1, 1]));
  return [
    ...new Set([
      ...onAgreement,
      ...random.sample(behavioursOf('auditor'), random.between(1, 2) - onAgreement.length),
    ]),
  ];
}

/** No order among the time-outs is assumed, so a plot mostly gets the rounds that suit it. */
function drawRoundMs(random: Random, plot: BehaviourName[]): number {
  return random.weighted([
    // Over before a repeat can spread a lock.
    [100, plot.includes('forget-lock') ? 8 : 1],
    [400, 1],
    // Still open when the tally's deadline passes.
    [2000, plot.includes('hand-pick') ? 8 : 1],
  ]);
}

function drawCasting(random: Random, auditors: number, plot: BehaviourName[]): ClusterSpec {
  return {
    auditors,
    agents: {
      planner: { requester: random.chance(0.2) },
      coder: {
        demands: random.pick(['direct', 'sentry']),
        standing: random.chance(0.1) ? 'probation' : 'good',
      },
      scribe: { tier: 'direct' },
      payments: { demands: random.pick(['sentry', 'pool']), hosts: ['balance'] },
    },
    edges: [
      ['planner', 'coder'],
      ['planner', 'scribe'],
      ['coder', 'planner'],
      ['coder', 'payments'],
      ['scribe', 'coder'],
      ['scribe', 'payments'],
    ],
    policy: {
      sentries: random.between(1, 3),
      passes: random.between(majority(auditors), auditors - maxFaults(auditors)),
      window: random.pick([1, 2, 3, 4]),
      proposalsPerMinute: random.pick([0, 0, 0, 60]),
      probation: random.pick([0, 1, 2]),
      suspension: random.chance(0.2) ? { rejections: random.between(1, 2), among: 3 } : null,
      spotChecksPerMillion: random.pick([0, 100_000, 500_000]),
      attestedEvidence: random.chance(0.1),

      timeouts: {
        sentryJudgeMs: random.pick([300, 1000]),
        poolJudgeMs: random.pick([300, 1000]),
        marginMs: 400,
        roundMs: drawRoundMs(random, plot),
        repeatMs: random.pick([700, 2000]),
        syncMs: random.pick([2500, 5000]),
        horizonMs: random.pick([2000, 6000]),
      },
    },
  };
}
