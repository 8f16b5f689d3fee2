/** How a peer reports each batch of its work to whoever measures it. With no subscriber it costs nothing. */
import { channel } from 'node:diagnostics_channel';

export interface BatchReport {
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
