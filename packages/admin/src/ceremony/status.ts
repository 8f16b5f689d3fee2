/** Watching and aborting a ceremony that another process runs. */
import { InputError, UnavailableError } from '@venire/protocol';
import { withDialer } from '../calls.ts';
import { newestMembership } from '../membership-bundle.ts';
import { poll } from '../wait.ts';
import { dismiss } from './dkg-coordinator.ts';
import { Journal, type JournalEntry } from './journal.ts';
import { readOperator } from './operator.ts';

const ABORT_MS = 30_000;

/** A ceremony is `interrupted` if its command died before it had stored a roster. */
export type CeremonyStatus = Omit<JournalEntry, 'state'> & { state: JournalEntry['state'] | 'interrupted' };

export async function ceremonyStatus(clusterDir: string): Promise<CeremonyStatus> {
  const journal = new Journal(clusterDir);
  const wasLocked = journal.isLocked;
  const entry = journal.read();
  if (!entry) {
    throw new InputError(
      `No ceremony has been held from ${clusterDir}. Ask on the operator's host; here, "venire status" shows the peers.`,
    );
  }
  if (entry.state !== 'running' || wasLocked || journal.isLocked) return entry;
  const roster = (await newestMembership(clusterDir, []))?.chain.rosters[entry.list.epoch];
  const isStored = roster && roster.spec.poolKey === entry.poolKey;
  return { ...entry, waiting: [], state: isStored ? 'finished' : 'interrupted' };
}

/** Gives the resulting status, which is `finished` if the abort came too late. */
export async function abortCeremony(clusterDir: string): Promise<CeremonyStatus> {
  const operator = readOperator(clusterDir);
  const journal = new Journal(clusterDir);
  const hasEnded = (): boolean => {
    if (!journal.isLocked) return true;
    journal.askToAbort();
    return false;
  };
  if (!(await poll(hasEnded, ABORT_MS, 100)))
    throw new UnavailableError(
      'The command that holds the ceremony does not react. End its process, and abort again.',
    );

  const status = await ceremonyStatus(clusterDir);
  if (status.state !== 'interrupted') return status;
  const unlock = journal.lock();
  return withDialer(operator, async (dialer) => {
    await dismiss(dialer, status.id, status.list.auditors);
    const entry = { ...status, state: 'aborted', reason: 'the operator asked for that' } as const;
    journal.write(entry);
    return entry;
  }).finally(unlock);
}
