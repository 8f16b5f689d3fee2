/**
 * Locks a folder for one process. It borrows SQLite's file lock, which the system releases however the
 * process ends; a file with a process id in it would outlive a kill -9.
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { codeOf } from './connection.ts';

const lockPath = (dir: string): string => join(dir, 'lock');

const isBusy = (error: unknown): boolean => codeOf(error) === 'SQLITE_BUSY';

/** Returns the function that releases the lock, or nothing if another holds it. */
export function tryLock(dir: string): (() => void) | undefined {
  const database = new DatabaseSync(lockPath(dir));
  try {
    // The wait outlasts a passing `isLocked`.
    database.exec('PRAGMA busy_timeout = 500; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

export function isLocked(dir: string): boolean {
  if (!existsSync(lockPath(dir))) return false;
  const database = new DatabaseSync(lockPath(dir));
  try {
    database.exec('PRAGMA busy_timeout = 0; SELECT 1 FROM sqlite_schema');
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    database.close();
  }
}
