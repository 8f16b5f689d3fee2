/** How an auditor's judges report to whoever measures them. With no subscriber it costs nothing. */
import { channel } from 'node:diagnostics_channel';
import type { BallotVerdict, Opinion, ProposalId, Stage } from '@venire/protocol';

/** It has no code and no reason, since a judge writes those, and may quote the body in them. */
export interface JudgeCall {
  proposal: ProposalId;
  stage: Stage;
  /** `cancelled` if the answer was no longer needed. */
  outcome: BallotVerdict | 'cancelled';
  waitedMs: number;
  tookMs: number;
  tokens: Opinion['tokens'];
}

const calls = channel('venire:judge-call');

export const reportJudgeCall = (call: JudgeCall): void => calls.publish(call);

/** Returns the function that ends the subscription. */
export function onJudgeCall(listener: (call: JudgeCall) => void): () => void {
  const subscriber = (message: unknown): void => listener(message as JudgeCall);
  calls.subscribe(subscriber);
  return () => void calls.unsubscribe(subscriber);
}
