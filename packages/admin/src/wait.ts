import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const CALL_MS = 20_000;
const RETRY_MS = 500;

/** It ends early, and quietly, when the signal fires. */
export const beforeRetry = (signal: AbortSignal): Promise<void> =>
  sleep(RETRY_MS, undefined, { signal }).catch(() => {});

export interface WaitOptions {
  deadlineMs: number;
  signal?: AbortSignal;
  onNews?: (news: string) => void;
}

/** Gives `work` a signal that fires at the deadline, or with the wait's own. */
export async function withDeadline<T>(
  { deadlineMs, signal }: WaitOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const limit = new AbortController();
  const giveUp = (): void => limit.abort(new Error('the time ran out'));
  const timer = setTimeout(giveUp, deadlineMs);
  signal?.addEventListener('abort', giveUp);
  setMaxListeners(0, limit.signal);
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}

/** A host that vanishes leaves a call hanging, so each try gets less time than the whole wait. */
export const withCallTimeout = <T>(
  signal: AbortSignal,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> => withDeadline({ deadlineMs: CALL_MS, signal }, call);
