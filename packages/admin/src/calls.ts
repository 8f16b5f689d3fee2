/** How a command in a cluster's folder calls peers, wherever they run. */
import { existsSync } from 'node:fs';
import { type Dialer, type RemoteStatus, readKeys, STATUS, type Target } from '@venire/node';
import { type Member, toHex } from '@venire/protocol';
import { viewerHome } from './ceremony/card.ts';
import { hasOperator, readOperator } from './ceremony/operator.ts';
import type { Cluster, Folder } from './folder.ts';

/** A frozen peer takes the connection and never answers. */
export const CALL_MS = 8000;

/** The secret with which this folder may ask peers for their status: the operator's, or else a viewer's. */
export function identityOf({ dir }: Folder): Uint8Array | undefined {
  if (hasOperator(dir)) return readOperator(dir);
  const viewer = viewerHome(dir);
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
