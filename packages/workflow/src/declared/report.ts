import type { ProposalId } from '@venire/protocol';
import { type Proposed, revocationsIn, type TraceEvent } from '../trace.ts';
import type { TurnResult } from '../turn-types.ts';

/** A turn that was taken, or one that was skipped because a message was missing. Rounds count from 1 in each loop. */
export type TurnReport = { round: number } & (
  | TurnResult
  | { agent: string; state: 'skipped'; reason: string; text?: never; proposal?: never }
);

interface Mention {
  agent: string;
  step: string;
  proposal: ProposalId;
}

export interface WorkflowReport {
  run: string;
  /** `done` if there is a result, every turn ended as committed and nothing is revoked. */
  state: 'done' | 'stopped' | 'failed';
  /** The output agent's last output, if that is committed and rests on nothing revoked. */
  result: { agent: string; text: string; proposal: ProposalId } | null;
  turns: TurnReport[];
  /** The agents of each loop that used up its rounds while it waited for an `until`. */
  exhausted: string[][];
  revocations: (Mention & { descendants: Mention[] })[];
  trace: TraceEvent[];
}

const mention = ({ agent, step, verdict }: Proposed): Mention => ({
  agent,
  step,
  proposal: verdict.proposal,
});

export const revocationsOf = (trace: TraceEvent[]): WorkflowReport['revocations'] =>
  revocationsIn(trace).map(({ revoked, descendants }) => ({
    ...mention(revoked),
    descendants: descendants.map(mention),
  }));
