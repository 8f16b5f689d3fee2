/** A bench is a pool's worth of honest judges. It settles what each would say before an output is sent. */
import type { Label } from '@venire/eval';
import type { BallotVerdict, Stage } from '@venire/protocol';
import type { Random } from '@venire/sim';

/** Each auditor's verdict at each stage, in roster order. */
export type Script = Record<Stage, BallotVerdict[]>;

/** The chance that exactly this many judges would pass an output at each stage. */
export interface Split extends Record<Stage, number> {
  chance: number;
}

export interface Noise {
  /** The chance that a judge passes a bad output. */
  miss: number;
  falseAlarms: number;
  /** Of any two judges' errors on one output. */
  correlation: number;
}

/** No judge here is a live model: the first two kinds are programs, and the last repeats recorded verdicts. */
export type Quality =
  | { kind: 'perfect' }
  | ({ kind: 'noisy' } & Noise)
  | { kind: 'replayed'; file: string; panel: string[]; items: Record<Label, number> };

export interface JudgePanel {
  quality: Quality;
  hear(label: Label, random: Random): Script;
  /** The exact distribution that `hear` samples, among that many of the auditors. */
  splits(label: Label, among: number): Split[];
}

export type JudgePanelMaker = (auditors: number) => JudgePanel;
