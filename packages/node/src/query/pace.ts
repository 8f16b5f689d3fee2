import { setImmediate } from 'node:timers/promises';

const TURN_MS = 4;

/** Queries share a thread with the audits. Awaiting the returned function between small steps lets the audits run. */
export function pace(): () => Promise<void> {
  let sinceMs = performance.now();
  return async () => {
    if (performance.now() - sinceMs < TURN_MS) return;
    await setImmediate();
    sinceMs = performance.now();
  };
}
