/** Whatever ends a command (its own end, an error, Ctrl-C, a closed pipe), what it started is stopped first. */
import { constants } from 'node:os';

type CleanUp = () => Promise<void> | void;

const cleanUps: CleanUp[] = [];
const interruption = new AbortController();
let cleaned: Promise<void> | undefined;

/** Fires when the command is told to end. */
export const interrupted: AbortSignal = interruption.signal;

/** Clean-ups run in the reverse of the order in which they were added. */
export function onShutdown(cleanUp: CleanUp): void {
  if (cleanUps.length === 0) listen();
  cleanUps.push(cleanUp);
}

/** Makes a shutdown wait until the work has succeeded or failed. */
export function finishBeforeShutdown<T>(work: Promise<T>): Promise<T> {
  onShutdown(async () => void (await Promise.allSettled([work])));
  return work;
}

export function cleanUp(): Promise<void> {
  cleaned ??= (async () => {
    for (let next = cleanUps.pop(); next; next = cleanUps.pop()) await next();
  })();
  return cleaned;
}

export function shutDown(status: number): void {
  if (interrupted.aborted) return;
  interruption.abort();
  void cleanUp().finally(() => process.exit(status));
}

let statusAfter = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** For a server, being told to stop is the normal way to end. */
export function treatSignalsAsSuccess(): void {
  statusAfter = () => 0;
}

function listen(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => shutDown(statusAfter(signal)));
  // A peer with an IPC channel to its parent exits when the parent does, even if the parent was killed.
  process.on('disconnect', () => shutDown(0));
  if (process.connected === false) setImmediate(() => shutDown(0));
}
