/** Replaces a lost or damaged ledger with one that is filled from the auditors' ledgers in the same folder. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { ledgerPath, openHome, ownerOf } from '@venire/peer/home/home';
import { occupy } from '@venire/peer/home/presence';
import { createLedger, openLedger } from '@venire/peer/ledger/database';
import { importCertificates, recuse, salvageSteps } from '@venire/peer/ledger/import';
import { SqliteLedger } from '@venire/peer/ledger/sqlite-ledger';
import { type Member, UnavailableError } from '@venire/protocol';
import type { Cluster } from './folder.ts';

const SIDECARS = ['-wal', '-shm'];

export interface Rebuilt {
  certificates: number;
  /** The open proposals in which the auditor will take no part. */
  recused: number;
  /** The agent no longer knows which `direct` outputs it has acted on. */
  stepsLost: boolean;
  keptAs: string | null;
}

export async function rebuildLedger(cluster: Cluster, member: Member): Promise<Rebuilt> {
  const { roster } = cluster;
  const isAuditor = member.role === 'auditor';
  const home = await openHome(cluster.homeOf(member));
  const tenancy = occupy(home.dir);
  const sources = cluster.auditorLedgers(member).map(({ ledger }) => ledger);
  try {
    const needed = isAuditor ? roster.quorum - 1 : roster.quorum;
    if (sources.length < needed) {
      throw new UnavailableError(
        `Rebuilding needs ${needed} other auditors' ledgers, and ${sources.length} can be read.`,
      );
    }
    const path = ledgerPath(home.dir);
    const draft = `${path}.rebuilding`;
    for (const suffix of ['', ...SIDECARS]) rmSync(draft + suffix, { force: true });
    createLedger(draft, ownerOf(roster, member));
    const ledger = new SqliteLedger(openLedger(draft, ownerOf(roster, member)));
    // First, so that a proposal that is decided in between is caught by one step or the other.
    const recused = isAuditor ? recuse(roster, ledger, sources) : 0;
    const stepsLost = !isAuditor && !salvageSteps(path, ledger);
    const certificates = importCertificates(home, ledger, sources);
    ledger.connection.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    ledger.close();

    const keptAs = existsSync(path) ? `${path}.before-${Date.now()}` : null;
    for (const suffix of ['', ...SIDECARS].filter((one) => existsSync(path + one))) {
      if (keptAs) renameSync(path + suffix, keptAs + suffix);
      else rmSync(path + suffix);
    }
    renameSync(draft, path);
    for (const suffix of SIDECARS) rmSync(draft + suffix, { force: true });
    return { certificates, recused, stepsLost, keptAs };
  } finally {
    for (const source of sources) source.close();
    tenancy.release();
  }
}
