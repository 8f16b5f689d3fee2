/**
 * One JSON object a line. A log leaves the machine, so it gets ids, names and our own sentences, and never a key,
 * a body, a judge's reason or a label that an agent chose.
 */
import { InputError } from '@venire/protocol';
import { type Logger, pino } from 'pino';

const LEVELS = ['debug', 'info', 'warn', 'error'];

export type Log = Logger;

export function createLog(writeLine: (line: string) => void): Log {
  const level = process.env.VENIRE_LOG_LEVEL || 'info';
  if (!LEVELS.includes(level)) {
    throw new InputError(`VENIRE_LOG_LEVEL is "${level}". Set it to one of ${LEVELS.join(', ')}.`);
  }
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line) => writeLine(line.trimEnd()) },
  );
}

/** Where an error that we did not foresee came from. Its message is left out, since it may quote what it choked on. */
export function whereFrom(error: unknown): { error: string; stack: string[] } {
  if (!(error instanceof Error)) return { error: typeof error, stack: [] };
  const { name, message, stack = '' } = error;
  // A message may have lines that look like frames.
  const start = stack.indexOf(message);
  const frames = start < 0 ? [] : stack.slice(start + message.length).match(/(?<=^ {4}at ).*/gm);
  return { error: name, stack: frames ?? [] };
}
