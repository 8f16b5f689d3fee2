import { setImmediate } from 'node:timers/promises';

const TURN_MS = 4;

/** The feed shares a thread with the audits. Awaiting the result between small steps gives them their turn. */
export function pace(): () => Promise<void> {
  let sinceMs = performance.now();
  return async () => {
    if (performance.now() - sinceMs < TURN_MS) return;
    await setImmediate();
    sinceMs = performance.now();
  };
}
