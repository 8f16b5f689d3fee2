/** `peer.log` is a process's standard output and error, opened for appending, so it also gets what modules print. */
import {
  closeSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';

const MAX_LOG_BYTES = 4 * 2 ** 20;

/** How `createLog` starts a line. */
const OWN_LINE = /^\{"level":"[a-z]+","time":"[^"]+","pid":\d+,"hostname":"[^"]*",.*"event":"/;

export const logPath = (home: string): string => join(home, 'peer.log');

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Moves the end of a full log to `peer.log.1`. It copies and truncates, since a process cannot reopen its own output. */
export function rotateLog(home: string): void {
  const path = logPath(home);
  try {
    const size = sizeOf(path);
    if (size <= MAX_LOG_BYTES) return;
    const [file, tail] = [openSync(path, 'r'), Buffer.alloc(MAX_LOG_BYTES)];
    try {
      readSync(file, tail, 0, tail.length, size - tail.length);
    } finally {
      closeSync(file);
    }
    // First, so that it also makes room on a full disk.
    truncateSync(path);
    writeFileSync(`${path}.1`, tail.subarray(tail.indexOf('\n') + 1), { mode: 0o600 });
  } catch {
    // A log is no reason to stop.
  }
}

/** Overwrites with spaces every line that is not our own, since it may quote a body. The peer can go on appending. */
export function blankPrintedLines(path: string): void {
  // In this encoding a character is a byte.
  const log = readFileSync(path, 'latin1');
  const blanked = log.replace(/[^\n]+/g, (line) => (OWN_LINE.test(line) ? line : ' '.repeat(line.length)));
  if (blanked === log) return;
  const file = openSync(path, 'r+');
  try {
    writeSync(file, blanked, 0, 'latin1');
  } finally {
    closeSync(file);
  }
}

/** Why a process failed, from what it wrote after this offset. */
export function lastWords(home: string, from: number): { own?: string; printed?: string } {
  let log: Buffer;
  try {
    log = readFileSync(logPath(home));
  } catch {
    return {};
  }
  // A shorter one has been rotated since.
  const lines = log.toString('utf8', log.length < from ? 0 : from).split('\n');
  return {
    // A command that fails ends with a line of "venire: " and the reason.
    own: lines.findLast((line) => line.startsWith('venire: '))?.slice('venire: '.length),
    // As Node.js reports an uncaught error, or that it is out of memory.
    printed: lines.findLast((line) => /^(\w*Error\b|FATAL ERROR)/.test(line))?.slice(0, 500),
  };
}
