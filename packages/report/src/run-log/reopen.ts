import { appendFileSync, openSync, readFileSync, truncateSync } from 'node:fs';
import { parseJson } from '@venire/models';
import { kindSchema } from './format.ts';

const NEWLINE = 0x0a;
const SUMMARY_KINDS: unknown[] = [undefined, 'result', 'ending'];

/**
 * Opens a log for more trials. It first cuts what follows the last trial: half a line, or the results and
 * the ending, which the resumed run works out again.
 */
export function reopen(path: string): number {
  const bytes = readFileSync(path);
  const headingEnd = bytes.includes(NEWLINE) ? bytes.indexOf(NEWLINE) : bytes.length;
  if (kindOf(bytes.subarray(0, headingEnd)) !== 'heading') {
    throw new Error('it has been packed or saved in another form, and only plain JSON Lines can be added to');
  }
  let end = bytes.length;
  while (end > headingEnd) {
    const start = bytes.lastIndexOf(NEWLINE, end - 1);
    if (!SUMMARY_KINDS.includes(kindOf(bytes.subarray(start + 1, end)))) break;
    end = start;
  }
  truncateSync(path, end);
  appendFileSync(path, '\n');
  return openSync(path, 'a');
}

const kindOf = (line: Buffer): unknown => parseJson(line.toString().trim(), kindSchema)?.kind;
