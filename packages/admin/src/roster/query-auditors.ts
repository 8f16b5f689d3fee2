/** Agreeing with the peers on which epoch is the newest: asking them for theirs, and handing them ours. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dialer, MEMBERSHIP, OFFER, type RemoteStatus, type Target } from '@venire/node';
import { type Chain, InputError, isSignedBy, type MembershipBundle, openChain } from '@venire/protocol';
import { askStatus, CALL_MS, targetOf } from '../calls.ts';
import { Cluster } from '../folder.ts';

const RETRY_MS = 250;

/** The answers of the auditors that take part in this epoch. */
export const serving = ({ roster }: Cluster, answers: Map<string, RemoteStatus>): RemoteStatus[] =>
  [...answers.values()].filter((answer) => answer.phase === 'running' && answer.roster === roster.id);

/** The same folder under the newest roster that the auditors know, and their status. Nothing is stored. */
export async function queryAuditors(
  cluster: Cluster,
  dialer: Dialer,
): Promise<{ cluster: Cluster; answers: Map<string, RemoteStatus> }> {
  const [newer, answers] = await Promise.all([
    fetchNewer(cluster, dialer),
    askStatus(cluster, dialer, cluster.auditors),
  ]);
  // A newer roster may have other auditors, who may know a newer one still.
  return newer ? queryAuditors(newer, dialer) : { cluster, answers };
}

async function fetchNewer(cluster: Cluster, dialer: Dialer): Promise<Cluster | undefined> {
  const { auditors } = cluster;
  let newest = cluster;
  const request = { after: cluster.roster.terms.epoch };
  const calls = auditors.map((auditor) =>
    dialer.call(targetOf(cluster, auditor), MEMBERSHIP, request, AbortSignal.timeout(CALL_MS)).then(
      ({ edition }) => edition,
      () => null,
    ),
  );
  for (const [index, edition] of (await Promise.all(calls)).entries()) {
    const chain = edition && (await genuineChain(edition, cluster.roster.terms.operator));
    // Another cluster of the same operator has another first epoch, and is no concern of ours.
    if (!chain || chain.at(0).id !== cluster.chain.at(0).id || newest.chain.includes(chain)) continue;
    if (!chain.includes(newest.chain)) {
      throw new InputError(
        `${auditors[index]?.name} holds a roster that does not continue the one in ${cluster.dir}, and both have the operator's signature. That key has been used in two places. Copy roster.json and directory.json here from an auditor of the history that a quorum runs.`,
      );
    }
    newest = new Cluster(cluster.dir, chain, cluster.hasDefaultAgents, edition.directory);
  }
  return newest === cluster ? undefined : newest;
}

/** What a lying auditor makes up is no reason to stop. */
async function genuineChain(
  { roster, directory }: MembershipBundle,
  operator: string,
): Promise<Chain | undefined> {
  if (roster.operator !== operator || !isSignedBy(directory, operator)) return undefined;
  const chain = await openChain(roster, "an auditor's roster").catch(() => undefined);
  return chain?.current.id === directory.roster ? chain : undefined;
}

/** Says whether the peer has the edition now. One that is turning drops its connections, so it is tried again. */
export async function offer(
  dialer: Dialer,
  target: Target,
  edition: MembershipBundle,
  tries: number,
): Promise<boolean> {
  for (let left = tries; left > 0; left--) {
    try {
      await dialer.call(target, OFFER, { edition }, AbortSignal.timeout(CALL_MS));
      return true;
    } catch (error) {
      if (error instanceof InputError) return false;
      if (left > 1) await sleep(RETRY_MS);
    }
  }
  return false;
}
