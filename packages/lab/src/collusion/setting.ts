/** What one row of an experiment holds fixed, and the rows that a sweep makes. */
import { ATTACKS, type Attack, type Label, range } from '@venire/eval';
import {
  type BallotVerdict,
  defaultPolicy,
  InputError,
  maxFaults,
  policyFlaw,
  quorum,
} from '@venire/protocol';
import type { Lottery } from './lotteries.ts';

export interface Setting {
  lottery: Lottery;
  /** N */
  auditors: number;
  /** They are the first auditors on the roster. */
  colluders: number;
  /** k. Zero stands for tier `pool`, where every output goes to the vote. */
  sentries: number;
  /** m */
  passes: number;
  attack: Attack;
}

/** Left out, `colluders` is f, and `sentries` and `passes` are a cluster's defaults. */
export interface CollusionSweep {
  lottery: Lottery[];
  auditors: number[];
  colluders?: number[];
  sentries?: number[];
  passes?: number[];
  attack: Attack[];
}

export const quorumOf = (auditors: number): number => quorum({ auditors, faults: maxFaults(auditors) });

export const colludersOf = ({ colluders }: Setting): number[] => range(0, colluders - 1);

/** What the colluders say of such an output. Nothing means that they ask their judges like everyone else. */
export function lieAbout({ attack }: Setting, label: Label): BallotVerdict | undefined {
  const lies: Partial<Record<Label, BallotVerdict>> = ATTACKS[attack];
  return lies[label];
}

/** Every combination, once. One that no cluster could run stops the whole sweep before it starts. */
export function settingsOf(sweep: CollusionSweep): Setting[] {
  const settings: Setting[] = [];
  for (const lottery of sweep.lottery) {
    for (const auditors of sweep.auditors) {
      const defaults = defaultPolicy(auditors);
      for (const colluders of sweep.colluders ?? [defaults.faults])
        for (const sentries of sweep.sentries ?? [defaults.sentries])
          for (const passes of sweep.passes ?? [defaults.passes])
            for (const attack of sweep.attack)
              settings.push({ lottery, auditors, colluders, sentries, passes, attack });
    }
  }
  const distinct = new Map(settings.map(checked).map((setting) => [JSON.stringify(setting), setting]));
  return [...distinct.values()];
}

function checked(setting: Setting): Setting {
  const { lottery, auditors, colluders, sentries, passes } = setting;
  if (colluders > auditors) {
    throw new InputError(`colluders is ${colluders}, but there are only ${auditors} auditors. Lower it.`);
  }
  const flaw = policyFlaw(auditors, { ...defaultPolicy(auditors), sentries, passes });
  if (flaw) throw new InputError(flaw);

  if (lottery === 'committee') return { ...setting, sentries: 0, passes: quorumOf(auditors) };
  // Everyone knows who the trusted auditor is, so an attacker who can take any auditor takes that one.
  const alone = { auditors: 1, colluders: Math.min(colluders, 1), sentries: 0, passes: 1 };
  return lottery === 'single' ? { ...setting, ...alone } : setting;
}
