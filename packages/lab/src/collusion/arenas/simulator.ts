import { assert, type Ticket, type Verdict } from '@venire/protocol';
import {
  Coalition,
  compromise,
  generateCluster,
  type Random,
  realSignatures,
  STAND_IN,
  World,
} from '@venire/sim';
import type { Setting } from '../setting.ts';
import type { Arena, Fate, Trial } from './arena.ts';
import { outputFor, scriptedOpinion } from './scripted-judge.ts';
import { AGENTS, areRecorded, fateOf, plotOf, policyOf, tierOf } from './staging.ts';

const LINK_UP_MS = 100;
/** Slower than the network, as a real judge is. */
const JUDGE_MS = 50;
/** Far above any audit on a calm network. It is simulated time, and only ends a hang. */
const PATIENCE_MS = 600_000;

export async function simulatorArena(
  setting: Setting,
  random: Random,
  signatures: Arena['signatures'],
): Promise<Arena> {
  const agent = { tier: tierOf(setting) };
  const casting = {
    auditors: setting.auditors,
    agents: { [AGENTS.error]: agent, [AGENTS.ok]: agent },
    policy: { ...policyOf(setting), spotChecksPerMillion: 0 },
  };
  const cast = generateCluster(casting, random, signatures === 'real' ? await realSignatures() : STAND_IN);
  const { roster, secrets } = cast;
  const plot = plotOf(setting);
  const behavioursAt = (member: number): ReturnType<typeof plot.get> => plot.get(roster.member(member).name);
  const cabal = new Coalition(
    roster,
    new Map([...secrets.entries()].filter(([member]) => behavioursAt(member))),
  );

  /** Each batch has a world of its own, so that a long run does not fill the memory with ledgers. */
  function newWorld(): World {
    const world = new World(cast, random, {
      wrap(member) {
        const behaviours = behavioursAt(member);
        return behaviours && compromise(cabal, behaviours);
      },
      judge: (auditor, { stage, subject }) => ({
        opinion: scriptedOpinion(auditor, stage, subject),
        delayMs: JUDGE_MS,
      }),
    });
    world.start();
    world.clock.runFor(LINK_UP_MS);
    return world;
  }

  return { engine: 'simulator', signatures, play: async (trials) => play(setting, newWorld(), trials) };
}

function play(setting: Setting, world: World, trials: Trial[]): Fate[] {
  const { roster, clock } = world;
  const decided = new Map<Ticket, Verdict>();
  world.watch({
    event(_, event) {
      if (event.kind === 'decided') decided.set(event.ticket, event.verdict);
    },
  });
  const tickets = trials.map(({ label, script }) => world.submit(AGENTS[label], outputFor(script)));
  clock.runUntil(() => decided.size === tickets.length, PATIENCE_MS);

  const verdicts = tickets.flatMap((ticket) => decided.get(ticket) ?? []);
  const ledgers = roster.auditors.map((auditor) => world.peer(auditor).ledger);
  const ended =
    verdicts.length === trials.length && clock.runUntil(() => areRecorded(ledgers, verdicts), PATIENCE_MS);
  assert(ended, 'on a calm network every audit ends, at every auditor');
  return verdicts.map((verdict) => fateOf(setting, roster, ledgers, verdict));
}
