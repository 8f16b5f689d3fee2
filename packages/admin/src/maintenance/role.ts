import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { NodeDir } from '@venire/node';
import { fromHex, type Member } from '@venire/protocol';

/** A key keeps its role for life. A candidate that holds a share is as good as an auditor, and any other can sign nothing. */
export function roleAt({ chain, key, dir }: NodeDir): Member['role'] | undefined {
  if (!chain) return existsSync(join(dir, 'shares')) ? 'auditor' : undefined;
  return chain.rosters.map((roster) => roster.withKey(fromHex(key))).find(Boolean)?.role;
}
