import { chmodSync, closeSync, copyFileSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const PUBLIC = ['roster.json', 'directory.json'];

export const makePrivateFolder = (dir: string): void => void mkdirSync(dir, { recursive: true, mode: 0o700 });

/** The mode is set again, because the tool that transferred a backup may have lost it. */
export function secureAndSync(path: string): void {
  chmodSync(path, PUBLIC.includes(basename(path)) ? 0o644 : 0o600);
  const file = openSync(path, 'r');
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

export function copyPrivately(from: string, to: string): void {
  makePrivateFolder(dirname(to));
  copyFileSync(from, to);
  secureAndSync(to);
}
