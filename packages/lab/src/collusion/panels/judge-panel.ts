/** A panel is the honest judges of one pool. It decides what each would say before an output is sent. */
import type { Label } from '@venire/eval';
import { type Stage, VERDICTS } from '@venire/protocol';
import type { Random } from '@venire/sim';
import { z } from 'zod';

/** Each auditor's verdict at each stage, in roster order. */
export const plannedVerdictsSchema = z.record(z.enum(['sentry', 'pool']), z.array(z.enum(VERDICTS)));

/** No judge here is a live model: the first two kinds are programs, and the last repeats recorded verdicts. */
export const panelDescriptionSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('perfect') }),
  z.object({ kind: z.literal('noisy'), miss: z.number(), falseAlarms: z.number(), correlation: z.number() }),
  z.object({
    kind: z.literal('replayed'),
    file: z.string(),
    panel: z.array(z.string()),
    items: z.object({ ok: z.int().min(0), error: z.int().min(0) }),
  }),
]);

export type PlannedVerdicts = z.infer<typeof plannedVerdictsSchema>;
export type PanelDescription = z.infer<typeof panelDescriptionSchema>;

export interface JudgePanel {
  description: PanelDescription;
  sample(label: Label, random: Random): PlannedVerdicts;
  /** The exact distribution of `sample`: the chance that so many of `among` judges pass at each stage. */
  splits(label: Label, among: number): Record<Stage | 'chance', number>[];
}

export type JudgePanelMaker = (auditors: number) => JudgePanel;
