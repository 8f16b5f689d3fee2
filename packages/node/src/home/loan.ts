/**
 * The gateway speaks for every agent, but an agent's own program comes first. So the gateway holds a folder
 * on loan: another process asks for it by leaving a file there, and gets it once the agent is idle.
 */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '@venire/protocol';
import { isLocked } from '../ledger/lock.ts';
import { readHeartbeat } from './heartbeat.ts';

const PATIENCE_MS = 30_000;

const loanPath = (dir: string): string => join(dir, 'loan');
const askedPath = (dir: string): string => join(dir, 'asked');

/** Called just before taking the folder. */
export function markAsLoan(dir: string): void {
  rmSync(askedPath(dir), { force: true });
  writeFileSync(loanPath(dir), String(process.pid));
}

export const isAskedFor = (dir: string): boolean => existsSync(askedPath(dir));

/** Returns when the folder is free, or is held for good. */
export async function askFor(dir: string): Promise<void> {
  const deadlineMs = Date.now() + PATIENCE_MS;
  while (isOnLoan(dir)) {
    if (Date.now() > deadlineMs)
      throw new UnavailableError(`The gateway is still serving a request from ${dir}. Try again.`);
    writeFileSync(askedPath(dir), '');
    await sleep(50);
  }
}

/** The mark outlives its maker, so it counts only while that process holds the folder. */
function isOnLoan(dir: string): boolean {
  if (!existsSync(loanPath(dir)) || !isLocked(dir)) return false;
  const holder = readHeartbeat(dir);
  return !holder || String(holder.pid) === readFileSync(loanPath(dir), 'utf8');
}
