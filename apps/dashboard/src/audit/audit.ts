/** One audit, from all that the peers hold. Signed things are verified and pooled, and the rest is attributed. */

import { bySupport, HOLDING } from '@venire/node';
import {
  attempt,
  ballotsIn,
  type Certificate,
  type Chain,
  type Draw,
  describeBallot,
  digest,
  holding,
  NOTHING_HELD,
  Refusal,
  type Roster,
  stateOf,
  toBase64,
  toHex,
} from '@venire/protocol';
import type { Watch } from '../cluster/watch.ts';
import { holdsHonest, medianOf, mergeRows } from '../pages/merge.ts';
import { fateOf } from '../pages/rows.ts';
import type { Audit, BallotView, Row } from '../views.ts';
import { type Account, readAccount } from './account.ts';
import type { Bodies } from './bodies.ts';
import { passagesOf } from './passages.ts';

function signersOf(certificate: Certificate): number[] {
  if (certificate.path === 'direct') return [certificate.header.signer];
  return (certificate.path === 'sentry' ? certificate.passes : certificate.precommits).map(
    ({ signer }) => signer,
  );
}

function ballotsOf(
  roster: Roster,
  accounts: Account[],
  certificates: Certificate[],
  draw?: Draw,
): BallotView[] {
  const certified = new Set(certificates.flatMap(ballotsIn).map(({ id }) => id));
  const reasons = accounts.flatMap((account) => account.reasons);
  const all = [...certificates.flatMap(ballotsIn), ...accounts.flatMap(({ ballots }) => ballots)];
  return [...new Map(all.map((ballot) => [ballot.id, ballot])).values()]
    .filter(({ kind, signer }) => kind === 'pool-ballot' || draw?.sentries.includes(signer))
    .sort((a, b) => b.kind.localeCompare(a.kind) || a.signer - b.signer)
    .map((signed) => {
      const ballot = describeBallot(roster, signed, reasons);
      const tokens =
        accounts.find(({ peer }) => peer === ballot.auditor)?.opinions[ballot.stage]?.tokens ?? null;
      return { ...ballot, certified: certified.has(signed.id), tokens };
    });
}

function drawOf(roster: Roster, { bytes, sentries }: Draw): Audit['draw'] {
  const tickets = roster.auditors.map((index) => {
    const { name, key } = roster.member(index);
    return { auditor: name, ticket: digest('ticket', bytes, key), drawn: sentries.includes(index) };
  });
  return { signature: toHex(bytes), tickets: tickets.sort((a, b) => (a.ticket < b.ticket ? -1 : 1)) };
}

/** Nobody signs this, so one auditor alone could frame another. */
function forcerOf(chain: Chain, accounts: Account[]): string | null {
  const groups = bySupport(
    accounts.filter(({ forcedBy }) => forcedBy),
    ({ forcedBy }) => forcedBy,
  );
  return (
    groups.find((group) =>
      holdsHonest(
        chain,
        group.map(({ peer }) => peer),
      ),
    )?.[0].forcedBy ?? null
  );
}

/** Nothing if no peer that answers holds it. */
export async function auditOf(watch: Watch, bodies: Bodies, id: string): Promise<Audit | undefined> {
  const { answers, missed } = await watch.askAll((source) => source.ask(HOLDING, { id }));
  const { chain } = watch;
  const accounts: Account[] = [];
  const refused: Audit['refused'] = [];
  for (const { source, answer } of answers) {
    const account = answer && attempt(() => readAccount(chain, id, source.name, answer));
    if (account instanceof Refusal) refused.push({ peer: source.name, problem: account.message });
    else if (account) accounts.push(account);
  }
  const header = accounts[0]?.header;
  if (!header) return undefined;

  const { epoch, number, tier, run, step } = header;
  const roster = chain.at(epoch);
  const nameOf = (member: number): string => roster.member(member).name;
  const held = accounts.flatMap(({ certificates }) => certificates);
  // Two pool certificates may differ in their precommits, and never in their tally.
  const certificates = ['direct', 'sentry', 'pool'].flatMap(
    (path) => held.find((one) => one.path === path) ?? [],
  );
  const draw =
    certificates.find((one) => one.path === 'sentry')?.draw ?? accounts.find(({ draw }) => draw)?.draw;
  const ballots = ballotsOf(roster, accounts, certificates, draw);
  const fetched = await bodies.fetch(accounts);
  const kin = (side: 'parents' | 'descendants'): Row[] =>
    mergeRows(
      chain,
      accounts.flatMap((account) => account[side].map((row) => ({ peer: account.peer, row }))),
    );
  const parents = kin('parents');
  const taintedBy = accounts.filter(({ holding }) => holding.tainted).map(({ peer }) => peer);
  return {
    ...{ id, epoch, number, tier, run, step, ballots, missed },
    ...{
      agent: nameOf(header.signer),
      recipients: header.recipients.map(nameOf),
      needed: roster.needed(tier),
    },
    state: fateOf(chain, epoch, stateOf(certificates.reduce(holding, NOTHING_HELD))),
    heldSinceMs: medianOf(accounts.map(({ holding }) => holding.heldSinceMs)) ?? 0,
    taintedBy,
    tainted: holdsHonest(chain, taintedBy),
    forcedBy: forcerOf(chain, accounts),
    content: fetched.held
      ? { from: fetched.held.from, ...passagesOf(chain, header, fetched.held.body, ballots) }
      : null,
    draw: draw ? drawOf(roster, draw) : null,
    timeline: accounts.map(({ peer, moments }) => ({ peer, moments })),
    certificates: certificates.map((certificate) => ({
      ...{
        path: certificate.path,
        base64: toBase64(certificate.bytes),
        signers: signersOf(certificate).map(nameOf),
      },
      heldBy: accounts
        .filter((one) => one.certificates.some(({ path }) => path === certificate.path))
        .map(({ peer }) => peer),
    })),
    parents: [...new Set(header.parents)].map((parent) => parents.find((row) => row.id === parent) ?? parent),
    descendants: kin('descendants'),
    moreDescendants: accounts.some(({ holding }) => holding.moreDescendants),
    refused: [
      ...refused,
      ...fetched.refused,
      ...accounts.flatMap(({ peer, problems }) =>
        [...new Set(problems)].map((problem) => ({ peer, problem })),
      ),
    ],
  };
}
