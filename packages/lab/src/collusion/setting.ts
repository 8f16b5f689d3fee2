/** What one row of an experiment holds fixed, and the rows that a sweep makes. */
import { ATTACKS, type Label } from '@venire/eval';
import {
  type BallotVerdict,
  defaultPolicy,
  InputError,
  MAX_AUDITORS,
  maxFaults,
  policyFlaw,
  quorum,
} from '@venire/protocol';
import { uniqBy } from 'es-toolkit';
import { z } from 'zod';

export const WEAK_LOTTERIES = ['signature-hash', 'public-hash', 'private-vrf'] as const;
/** `threshold` is Venire's. `single` and `committee` draw nobody, and serve as baselines. */
export const LOTTERIES = ['threshold', ...WEAK_LOTTERIES, 'single', 'committee'] as const;

const seats = z.int().min(0).max(MAX_AUDITORS);

export const settingSchema = z.object({
  lottery: z.enum(LOTTERIES),
  auditors: seats.min(1),
  /** They are the first auditors on the roster. */
  colluders: seats,
  /** Zero stands for tier `pool`, where every output goes to the vote. */
  sentries: seats,
  passes: seats,
  attack: z.enum(['shield', 'frame', 'both', 'none']),
});

/** `colluders` defaults to f, and `sentries` and `passes` to a cluster's defaults. */
export const sweepSchema = z.object({
  lottery: settingSchema.shape.lottery.array().min(1),
  auditors: seats.min(1).array().min(1),
  colluders: seats.array().optional(),
  sentries: seats.array().optional(),
  passes: seats.array().optional(),
  attack: settingSchema.shape.attack.array().min(1),
});

export type Setting = z.infer<typeof settingSchema>;
export type CollusionSweep = z.infer<typeof sweepSchema>;
export type WeakLotteryName = (typeof WEAK_LOTTERIES)[number];

export const isWeak = (lottery: string): lottery is WeakLotteryName =>
  WEAK_LOTTERIES.some((name) => name === lottery);

export const quorumOf = (auditors: number): number => quorum({ auditors, faults: maxFaults(auditors) });

/** What the colluders say of such an output. With no lie, they ask their judges like everyone else. */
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
  return uniqBy(settings.map(checked), (setting) => JSON.stringify(setting));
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
