/** How a command in a cluster's folder calls peers, wherever they run. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Dialer, Target } from '@venire/peer/control/dialer';
import { type RemoteStatus, STATUS } from '@venire/peer/control/routes';
import { readJsonFile } from '@venire/peer/home/files';
import { readKeys } from '@venire/peer/home/keys';
import { fromHex, type Member, toHex } from '@venire/protocol';
import { hex } from '@venire/protocol/wire/codec';
import { z } from 'zod';
import { type Cluster, FILES, type Folder } from './folder.ts';

/** A frozen peer takes the connection and never answers. */
export const CALL_MS = 8000;

/** The secret with which this folder may ask peers for their status: the operator's, or else a viewer's. */
export function identityOf({ dir }: Folder): Uint8Array | undefined {
  const operator = join(dir, FILES.operator);
  if (existsSync(operator)) return fromHex(readJsonFile(operator, z.object({ identity: hex(32) })).identity);
  const viewer = join(dir, 'viewer');
  return existsSync(viewer) ? readKeys(viewer).identity : undefined;
}

export const targetOf = (cluster: Cluster, member: Member): Target => ({
  key: toHex(member.key),
  address: cluster.addressOf(member),
});

/** By name. A peer that does not answer is left out. */
export async function askStatus(
  cluster: Cluster,
  dialer: Dialer,
  members: Member[],
): Promise<Map<string, RemoteStatus>> {
  const answers = new Map<string, RemoteStatus>();
  await Promise.allSettled(
    members.map(async (member) => {
      const signal = AbortSignal.timeout(CALL_MS);
      answers.set(member.name, await dialer.call(targetOf(cluster, member), STATUS, {}, signal));
    }),
  );
  return answers;
}
