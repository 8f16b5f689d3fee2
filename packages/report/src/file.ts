/** Puts a report on disk. It replaces an earlier report, and nothing else. */

import { closeSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateDir } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';

/** Every report starts with this, which is how an earlier report is recognised. */
export const OPENING =
  '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="generator" content="venire lab report">';

function isReplaceable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return !stats;
  const [file, start] = [openSync(path, 'r'), Buffer.alloc(OPENING.length)];
  readSync(file, start);
  closeSync(file);
  return stats.size === 0 || start.toString() === OPENING;
}

function explainFailure(path: string, act: () => void): void {
  try {
    act();
  } catch (cause) {
    throw new InputError(
      `Cannot write the report ${path}: ${messageOf(cause)}. Name another place with --out.`,
      { cause },
    );
  }
}

export function checkReportPath(path: string): void {
  explainFailure(path, () => {
    if (!isReplaceable(path)) throw new Error('it exists already, and is not a report');
  });
}

export function saveReport(path: string, page: string): void {
  checkReportPath(path);
  explainFailure(path, () => {
    makePrivateDir(dirname(path));
    writeFileSync(path, page, { mode: 0o600 });
  });
}
