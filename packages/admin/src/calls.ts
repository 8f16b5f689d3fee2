/** How a command in a cluster's folder calls peers, wherever they run. */
import { existsSync } from 'node:fs';
import { type Dialer, openDialer, type Route, readKeys, type Target } from '@venire/node';
import { type Member, toHex } from '@venire/protocol';
import { hasOperator, readOperator } from './ceremony/operator.ts';
import { type Cluster, type Folder, viewerHome } from './folder.ts';

/** Calls need a time-out because a frozen peer accepts the connection and never answers. */
export const CALL_MS = 8000;
const MAX_QUOTE_CHARS = 300;

/** A peer's text is quoted on one line, so that it cannot pass for a message of ours. */
export const quote = (text: string): string => JSON.stringify(text.slice(0, MAX_QUOTE_CHARS));

/** The secret with which this folder may ask peers for their status: the operator's, or else a viewer's. */
export function identityOf({ dir }: Folder): Uint8Array | undefined {
  if (hasOperator(dir)) return readOperator(dir);
  const viewer = viewerHome(dir);
  return existsSync(viewer) ? readKeys(viewer).identity : undefined;
}

export async function withDialer<T>(identity: Uint8Array, work: (dialer: Dialer) => Promise<T>): Promise<T> {
  const dialer = await openDialer(identity);
  return work(dialer).finally(() => dialer.close());
}

export const targetOf = (cluster: Cluster, member: Member): Target => ({
  key: toHex(member.key),
  address: cluster.addressOf(member),
});

/** Gives the answers by name. A peer that does not answer is left out. */
export async function callEach<Request, Answer>(
  cluster: Cluster,
  dialer: Dialer,
  members: Member[],
  route: Route<Request, Answer>,
  request: Request,
): Promise<Map<string, Answer>> {
  const answers = new Map<string, Answer>();
  await Promise.allSettled(
    members.map(async (member) => {
      const signal = AbortSignal.timeout(CALL_MS);
      answers.set(member.name, await dialer.call(targetOf(cluster, member), route, request, signal));
    }),
  );
  return answers;
}
