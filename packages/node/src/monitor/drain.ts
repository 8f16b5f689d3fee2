/** The first part of a graceful stop. What is not done by then is on disk, and goes on at the next start. */
import { setTimeout as sleep } from 'node:timers/promises';
import { periodMs, settingOf } from '@venire/config';
import type { Node } from '../node.ts';

/** Within the 5 s that `up` gives a process before it kills it. */
const DEFAULT_DRAIN = '3s';
const POLL_MS = 20;

export const drainMsOf = (dir: string): number => periodMs(settingOf(dir, 'drain') ?? DEFAULT_DRAIN);

export async function drain(isBusy: () => boolean, boundMs: number): Promise<void> {
  const deadlineMs = performance.now() + boundMs;
  while (isBusy() && performance.now() < deadlineMs) await sleep(POLL_MS);
}

/** Waits for the proposals that are open now. Later ones do not count, or a busy peer would never be done. */
export async function drainNode(host: Node, boundMs: number): Promise<void> {
  if (!host.running) return;
  const inHand = new Set(host.ledger.queue('open'));
  // With no quorum, nothing can end.
  await drain(
    () => host.running && host.hasQuorum && host.ledger.queue('open').some((id) => inHand.has(id)),
    boundMs,
  );
}
