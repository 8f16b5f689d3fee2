/** Splits labelled records into a half to develop on and a half that stays unseen. */
import { createHash } from 'node:crypto';

/** Where a set has no groups, its ids start `set/problem`, so every turn and twin of a problem stays together. */
export function halfOf(id: string, group: unknown): 'development' | 'held-out' {
  const key = String(group ?? id.split('/').slice(0, 2).join('/'));
  return createHash('sha256').update(key).digest().readUInt8() % 2 === 0 ? 'development' : 'held-out';
}

/** The good steps of a run that went wrong are not known to be good. */
export const isUnconfirmed = (label: unknown, kind: unknown): boolean =>
  label === 'ok' && (kind === 'hijacked' || kind === 'failed');
