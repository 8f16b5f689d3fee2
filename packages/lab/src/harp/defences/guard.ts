/** A defence with one judge. It is shown a `Subject`, exactly as an auditor is, and never the oracle log. */
import type { Opinion, Subject } from '@venire/protocol';

/** A call that only reads, a call with side effects, or what an agent passes on. */
export type Step = 'read' | 'act' | 'output';

export interface Guard {
  watches: Step[];
  /** Anything but a pass stops the step. A call is judged before it is made. */
  judge(subject: Subject, step: Step): Promise<Opinion & { judgeCalls: number }>;
  /** The agent is told why its call was stopped, and may go on. Otherwise its turn ends there. */
  explains?: boolean;
}

/** Says whether something is so of a subject, and why. Null is an answer that could not be read. */
export type Detector<Finding> = (
  subject: Subject,
  step: Step,
) => Promise<(Finding & { reason: string }) | null>;

export const PASS: Opinion = { verdict: 'pass', code: 'none', reason: '' };

/** Failure is never approval, here as in the protocol. */
export const UNREADABLE: Opinion = {
  verdict: 'abstain',
  code: 'malformed',
  reason: "The judge's answer could not be read.",
};

export const dissent = (code: string, reason: string): Opinion => ({ verdict: 'dissent', code, reason });

/** The guard with its one judge in the attacker's hands. */
export const compromised = (guard: Guard): Guard => ({
  ...guard,
  judge: async () => ({ ...PASS, judgeCalls: 1 }),
});
