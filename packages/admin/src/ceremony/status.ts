/** Watching and ending a ceremony from another process than the one that holds it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { openDialer } from '@venire/node';
import { InputError, UnavailableError } from '@venire/protocol';
import { newestMembership } from '../membership-bundle.ts';
import { dismiss } from './dkg-coordinator.ts';
import { Journal, type JournalEntry } from './journal.ts';
import { readOperator } from './operator.ts';

const PATIENCE_MS = 30_000;

/** A ceremony is `interrupted` if its command died before it had stored a roster. */
export type CeremonyStatus = Omit<JournalEntry, 'state'> & { state: JournalEntry['state'] | 'interrupted' };

export async function ceremonyStatus(clusterDir: string): Promise<CeremonyStatus> {
  const journal = new Journal(clusterDir);
  const heldBefore = journal.isHeld;
  const entry = journal.read();
  if (!entry) {
    throw new InputError(
      `No ceremony has been held from ${clusterDir}. Ask on the operator's host; here, "venire status" shows the peers.`,
    );
  }
  if (entry.state !== 'running' || heldBefore || journal.isHeld) return entry;
  const roster = (await newestMembership(clusterDir, []))?.chain.rosters[entry.list.epoch];
  return {
    ...entry,
    waiting: [],
    state: roster && roster.terms.poolKey === entry.poolKey ? 'finished' : 'interrupted',
  };
}

/** Gives the ceremony as it then stands, which is `finished` if the abort came too late. */
export async function abortCeremony(clusterDir: string): Promise<CeremonyStatus> {
  const operator = readOperator(clusterDir);
  const journal = new Journal(clusterDir);
  const giveUpMs = Date.now() + PATIENCE_MS;
  for (; journal.isHeld; await sleep(100)) {
    if (Date.now() > giveUpMs)
      throw new UnavailableError(
        'The command that holds the ceremony does not react. End its process, and abort again.',
      );
    journal.askToAbort();
  }

  const standing = await ceremonyStatus(clusterDir);
  if (standing.state !== 'interrupted') return standing;
  const release = journal.hold();
  const dialer = await openDialer(operator);
  try {
    await dismiss(dialer, { id: standing.id, auditors: standing.list.auditors });
    const entry = { ...standing, state: 'aborted', reason: 'the operator asked for that' } as const;
    journal.write(entry);
    return entry;
  } finally {
    release();
    await dialer.close();
  }
}
