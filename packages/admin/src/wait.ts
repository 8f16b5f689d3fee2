/** Polling, deadlines and retries. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';

const ATTEMPT_MS = 20_000;
const RETRY_MS = 500;

/** Takes a sentence for the user or for the log. */
export type Notify = (notice: string) => void;

export interface WaitOptions {
  deadlineMs: number;
  signal?: AbortSignal;
  onNotice?: Notify;
}

/** Gives the first truthy result of `check`, or its last result once the time is up. */
export async function poll<T>(check: () => T | Promise<T>, timeoutMs: number, interval = 50): Promise<T> {
  for (const deadlineMs = Date.now() + timeoutMs; ; await sleep(interval)) {
    const result = await check();
    if (result || Date.now() > deadlineMs) return result;
  }
}

/** Returns early, without an error, when the signal fires. */
export const sleepUnlessAborted = (signal: AbortSignal, ms = RETRY_MS): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** Gives `work` a signal that fires at the deadline, or when the caller's signal does. */
export async function withDeadline<T>(
  { deadlineMs, signal }: WaitOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  // On Node.js 20, `AbortSignal.any` lets a time-out be garbage-collected before it fires.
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

/** A call to a host that has vanished would hang, so each attempt gets less time than the whole wait. */
export const withCallTimeout = <T>(
  signal: AbortSignal,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> => withDeadline({ deadlineMs: ATTEMPT_MS, signal }, call);

/** Repeats a call until it succeeds, the signal fires or `onFailure` throws. */
export const retryCall = <T>(
  signal: AbortSignal,
  call: (signal: AbortSignal) => Promise<T>,
  onFailure: (error: Error, attempt: number) => void,
): Promise<T> =>
  pRetry(() => withCallTimeout(signal, call), {
    retries: Number.POSITIVE_INFINITY,
    factor: 1,
    minTimeout: RETRY_MS,
    signal,
    onFailedAttempt: ({ error, attemptNumber }) => onFailure(error, attemptNumber),
  });
