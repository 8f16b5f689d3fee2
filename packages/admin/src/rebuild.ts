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
  /** How many the new ledger of the present epoch holds. Null if only earlier epochs' ledgers were replaced. */
  certificates: number | null;
  /** The open proposals in which the auditor will take no part. */
  recused: number;
  /** The auditor signs nothing more in this epoch, since too few ledgers are at hand to say what it has signed. */
  silenced: boolean;
  /** The agent no longer knows which outputs it has acted on, except for those in the local auditors' ledgers. */
  stepsLost: boolean;
  /** Where the old file is kept. */
  keptAs: string | null;
  /** The ended epochs whose ledgers start again empty. A running peer fills them from the other peers. */
  emptied: { epoch: number; keptAs: string | null }[];
}

export async function rebuildLedger(cluster: Cluster, member: Member): Promise<Rebuilt> {
  const peer = await openMemberDir(cluster.homeOf(member));
  const { epoch } = peer.roster.spec;
  const lock = lockDir(peer.dir);
  try {
    const isDue = (ended: number): boolean =>
      existsSync(ledgerPath(peer.dir, ended)) || peer.chain.at(ended).withKey(member.key) !== undefined;
    const lost = [...Array(epoch).keys()].filter((ended) => isDue(ended) && !isSound(peer, ended));
    const onlyEnded = lost.length > 0 && isSound(peer, epoch);
    const emptied = lost.map((ended) => ({ epoch: ended, keptAs: replace(peer, ended, () => {}) }));
    if (onlyEnded)
      return { certificates: null, recused: 0, silenced: false, stepsLost: false, keptAs: null, emptied };
    return { ...refill(cluster, member, peer), emptied };
  } finally {
    lock.release();
  }
}

/** Fills the present epoch's ledger from the auditors' ledgers in the same folder. */
function refill(cluster: Cluster, member: Member, peer: MemberDir): Omit<Rebuilt, 'emptied'> {
  const { roster } = peer;
  const { epoch } = roster.spec;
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
    // The fence comes before the empty ledger, because a crash could otherwise leave an auditor that signs from it.
    if (silenced) raiseSigningFence(peer.dir);
    const filled = { certificates: 0, recused: 0, stepsLost: false };
    const keptAs = replace(peer, epoch, (ledger) => {
      // Recusal comes first, so that a proposal that is decided in between is caught by one step or the other.
      filled.recused = isAuditor && !silenced ? recuse(roster, ledger, sources) : 0;
      filled.stepsLost = !isAuditor && !salvageSteps(ledgerPath(peer.dir, epoch), ledger);
      filled.certificates = importCertificates(peer, ledger, sources);
    });
    if (filled.stepsLost) carryStepsOver(peer, peer.chain);
    return { ...filled, silenced, keptAs };
  } finally {
    for (const source of sources) source.close();
  }
}

function isSound(peer: MemberDir, epoch: number): boolean {
  const owner = ownerOf(peer.chain.at(epoch), peer);
  const ended = epoch < peer.roster.spec.epoch;
  try {
    openLedger(ledgerPath(peer.dir, epoch), owner, { check: true, ended }).close();
    return true;
  } catch (error) {
    if (error instanceof LostLedgerError) return false;
    throw error;
  }
}

/** Returns where the old file is kept, if there was one. */
function replace(peer: MemberDir, epoch: number, fill: (ledger: SqliteLedger) => void): string | null {
  const [path, owner] = [ledgerPath(peer.dir, epoch), ownerOf(peer.chain.at(epoch), peer)];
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
