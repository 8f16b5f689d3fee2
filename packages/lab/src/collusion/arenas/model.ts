/** The protocol has no weak lottery to switch on, so here the lottery is real and the ballots are only counted. */
import { type BallotVerdict, maxFaults, oneHonest, outcomeOf, type Stage, stateOf } from '@venire/protocol';
import type { Random } from '@venire/sim';
import type { WeakLotteryName } from '../lotteries.ts';
import { lieAbout, type Setting } from '../setting.ts';
import type { WeakLottery, WeakLotteryMaker } from '../weak/lottery.ts';
import { privateVrf } from '../weak/private-vrf.ts';
import { publicHash } from '../weak/public-hash.ts';
import { signatureHash } from '../weak/signature-hash.ts';
import type { Arena, Fate, Trial } from './arena.ts';

const MAKERS: Record<WeakLotteryName, WeakLotteryMaker> = {
  'signature-hash': signatureHash,
  'public-hash': publicHash,
  'private-vrf': privateVrf,
};

export async function modelArena(name: WeakLotteryName, setting: Setting, random: Random): Promise<Arena> {
  const lottery = await MAKERS[name](setting, random);
  return {
    engine: 'model',
    signatures: 'real',
    play: async (trials) => trials.map((trial) => audit(setting, lottery, trial)),
  };
}

function audit(setting: Setting, lottery: WeakLottery, { label, script }: Trial): Fate {
  const { auditors, colluders, passes } = setting;
  const lie = lieAbout(setting, label);
  const ballots = (stage: Stage): BallotVerdict[] =>
    script[stage].map((verdict, auditor) => (lie && auditor < colluders ? lie : verdict));

  const sentries = lie && (label === 'error' || lottery.needsNoAgent) ? lottery.rigged() : lottery.fair();
  const [light, heavy] = [ballots('sentry'), ballots('pool')];
  const cleared = sentries.every((sentry) => light[sentry] === 'pass');

  const count = (verdict: BallotVerdict): number => heavy.filter((ballot) => ballot === verdict).length;
  const needed = { passes, dissents: oneHonest({ auditors, faults: maxFaults(auditors) }) };
  const outcome = cleared ? null : outcomeOf({ passes: count('pass'), dissents: count('dissent') }, needed);
  return {
    state: stateOf({ cleared, outcome }),
    escalated: !cleared,
    seated: sentries.filter((sentry) => sentry < colluders).length,
    judgeCalls: sentries.length + (cleared ? 0 : auditors),
  };
}
