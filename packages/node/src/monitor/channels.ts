/** How a peer reports its batches and its judges' calls to whoever measures them. With no subscriber it costs nothing. */
import { channel } from 'node:diagnostics_channel';
import type { BallotVerdict, Opinion, ProposalId, Stage } from '@venire/protocol';

interface BatchReport {
  /** What waited for the core as the batch began. */
  backlog: number;
  /** The kind of each message that went out, and how many peers it went to. */
  sent: [kind: string, copies: number][];
}

const batches = channel('venire:batch');

export function reportBatch(report: () => BatchReport): void {
  if (batches.hasSubscribers) batches.publish(report());
}

export function onBatch(listener: (report: BatchReport) => void): void {
  batches.subscribe((message) => listener(message as BatchReport));
}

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
