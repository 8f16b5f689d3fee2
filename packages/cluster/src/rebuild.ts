/** Replaces a lost or damaged ledger in a way that cannot make its peer sign or act twice. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ledgerPath, openHome, ownerOf } from '@venire/peer/home/home';
import { occupy } from '@venire/peer/home/presence';
import { createLedger, openLedger } from '@venire/peer/ledger/database';
import { importCertificates } from '@venire/peer/ledger/import';
import { SqliteLedger } from '@venire/peer/ledger/sqlite-ledger';
import { type Member, type Roster, UnavailableError } from '@venire/protocol';
import type { Cluster } from './folder.ts';

const SETTLE_MS = 60_000;
const SIDECARS = ['-wal', '-shm'];

export async function rebuildLedger(
  cluster: Cluster,
  member: Member,
): Promise<{ certificates: number; keptAs: string | null }> {
  const { roster } = cluster;
  const home = await openHome(cluster.homeOf(member));
  const tenancy = occupy(home.dir);
  const sources = cluster.auditorLedgers(member).map(({ ledger }) => ledger);
  try {
    const needed = member.role === 'auditor' ? roster.quorum - 1 : roster.quorum;
    if (sources.length < needed) {
      throw new UnavailableError(
        `Rebuilding needs ${needed} other auditors' ledgers, and ${sources.length} can be read.`,
      );
    }
    await openVotesEnded(roster, sources);

    const path = ledgerPath(home.dir);
    const draft = `${path}.rebuilding`;
    for (const suffix of ['', ...SIDECARS]) rmSync(draft + suffix, { force: true });
    createLedger(draft, ownerOf(roster, member));
    const ledger = new SqliteLedger(openLedger(draft, ownerOf(roster, member)));
    const certificates = importCertificates(home, ledger, sources);
    ledger.connection.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    ledger.close();

    const keptAs = `${path}.before-${Date.now()}`;
    const existed = existsSync(path);
    for (const suffix of ['', ...SIDECARS])
      if (existsSync(path + suffix)) renameSync(path + suffix, keptAs + suffix);
    renameSync(draft, path);
    for (const suffix of SIDECARS) rmSync(draft + suffix, { force: true });
    return { certificates, keptAs: existed ? keptAs : null };
  } finally {
    for (const source of sources) source.close();
    tenancy.release();
  }
}

/** The peer may have signed for any proposal that is open now. It never signs for one that it knows is decided. */
async function openVotesEnded(roster: Roster, sources: SqliteLedger[]): Promise<void> {
  const deadlineMs = Date.now() + SETTLE_MS;
  const open = new Set(sources.flatMap((source) => source.queue('open')));
  for (const proposal of open) {
    const decided = (source: SqliteLedger): boolean =>
      (source.proposal(proposal)?.state ?? 'open') !== 'open' && !source.queue('open').includes(proposal);
    while (!sources.some(decided)) {
      if (Date.now() > deadlineMs) {
        throw new UnavailableError(
          `Proposal ${proposal} is still open. Start ${roster.quorum} auditors so that it can end, then try again.`,
        );
      }
      await sleep(100);
    }
  }
}
