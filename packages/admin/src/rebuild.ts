/** Replaces a peer's lost or damaged ledgers, so that it neither signs nor acts a second time. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import {
  carryStepsOver,
  createLedger,
  importCertificates,
  isSigningFenced,
  LostLedgerError,
  ledgerPath,
  lockDir,
  type MemberDir,
  openLedger,
  openMemberDir,
  ownerOf,
  raiseSigningFence,
  recuse,
  type SqliteLedger,
  salvageSteps,
} from '@venire/node';
import { type Member, UnavailableError } from '@venire/protocol';
import { type Cluster, unlessDamaged } from './folder.ts';

const SIDECARS = ['-wal', '-shm'];

export interface Rebuilt {
  /** In the ledger of the peer's present epoch. Null if that was sound and an earlier one was not. */
  certificates: number | null;
  /** The open proposals in which the auditor will take no part. */
  recused: number;
  /** The auditor signs nothing more in this epoch, since too few ledgers are at hand to say what it has signed. */
  silenced: boolean;
  /** The agent no longer knows which outputs it has acted on, but for those in the auditors' ledgers here. */
  stepsLost: boolean;
  keptAs: string | null;
  /** The ended epochs whose ledgers start again empty. A running peer fills those from the others. */
  emptied: { epoch: number; keptAs: string | null }[];
}

export async function rebuildLedger(cluster: Cluster, member: Member): Promise<Rebuilt> {
  const home = await openMemberDir(cluster.homeOf(member));
  const { epoch } = home.roster.terms;
  const tenancy = lockDir(home.dir);
  try {
    const isDue = (ended: number): boolean =>
      existsSync(ledgerPath(home.dir, ended)) || home.chain.at(ended).withKey(member.key) !== undefined;
    const lost = [...Array(epoch).keys()].filter((ended) => isDue(ended) && !isSound(home, ended));
    const onlyEnded = lost.length > 0 && isSound(home, epoch);
    const emptied = lost.map((ended) => ({ epoch: ended, keptAs: replace(home, ended, () => {}) }));
    if (onlyEnded)
      return { certificates: null, recused: 0, silenced: false, stepsLost: false, keptAs: null, emptied };
    return { ...refill(cluster, member, home), emptied };
  } finally {
    tenancy.release();
  }
}

/** From the auditors' ledgers in the same folder. */
function refill(cluster: Cluster, member: Member, home: MemberDir): Omit<Rebuilt, 'emptied'> {
  const { roster } = home;
  const { epoch } = roster.terms;
  const isAuditor = member.role === 'auditor';
  // A silenced auditor's ledger may lack what is open.
  const isWitness = (auditor: Member): boolean =>
    auditor !== member && cluster.isLocal(auditor) && !isSigningFenced(cluster.homeOf(auditor));
  const witnesses = cluster.auditors.filter((auditor) => isWitness(auditor) && roster.withKey(auditor.key));
  const sources = witnesses.flatMap((auditor) => unlessDamaged(() => cluster.ledgerOf(auditor, epoch)) ?? []);
  try {
    const needed = isAuditor ? roster.quorum - 1 : roster.quorum;
    if (sources.length < needed && witnesses.length === roster.auditors.length - Number(isAuditor)) {
      throw new UnavailableError(
        `Rebuilding needs ${needed} other auditors' ledgers, and ${sources.length} can be read.`,
      );
    }
    const silenced = isAuditor && sources.length < needed;
    // Before the empty ledger exists, or a crash could leave an auditor that signs from it.
    if (silenced) raiseSigningFence(home.dir);
    const filled = { certificates: 0, recused: 0, stepsLost: false };
    const keptAs = replace(home, epoch, (ledger) => {
      // First, so that a proposal that is decided in between is caught by one step or the other.
      filled.recused = isAuditor && !silenced ? recuse(roster, ledger, sources) : 0;
      filled.stepsLost = !isAuditor && !salvageSteps(ledgerPath(home.dir, epoch), ledger);
      filled.certificates = importCertificates(home, ledger, sources);
    });
    if (filled.stepsLost) carryStepsOver(home, home.chain);
    return { ...filled, silenced, keptAs };
  } finally {
    for (const source of sources) source.close();
  }
}

function isSound(home: MemberDir, epoch: number): boolean {
  const owner = ownerOf(home.chain.at(epoch), home);
  try {
    openLedger(ledgerPath(home.dir, epoch), owner, {
      check: true,
      ended: epoch < home.roster.terms.epoch,
    }).close();
    return true;
  } catch (error) {
    if (error instanceof LostLedgerError) return false;
    throw error;
  }
}

/** Returns where the old file is kept, if there was one. */
function replace(home: MemberDir, epoch: number, fill: (ledger: SqliteLedger) => void): string | null {
  const [path, owner] = [ledgerPath(home.dir, epoch), ownerOf(home.chain.at(epoch), home)];
  const draft = `${path}.rebuilding`;
  for (const suffix of ['', ...SIDECARS]) rmSync(draft + suffix, { force: true });
  createLedger(draft, owner);
  const ledger = openLedger(draft, owner);
  fill(ledger);
  ledger.checkpoint();
  ledger.close();

  const keptAs = existsSync(path) ? `${path}.before-${Date.now()}` : null;
  for (const suffix of ['', ...SIDECARS].filter((one) => existsSync(path + one))) {
    if (keptAs) renameSync(path + suffix, keptAs + suffix);
    else rmSync(path + suffix);
  }
  renameSync(draft, path);
  for (const suffix of SIDECARS) rmSync(draft + suffix, { force: true });
  return keptAs;
}
