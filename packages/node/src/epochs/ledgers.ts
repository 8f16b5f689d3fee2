import { existsSync, rmSync } from 'node:fs';
import { renameDurably } from '@venire/files';
import { Context, type Event, type ProposalId, type ProposalRow, Signer } from '@venire/protocol';
import { type MemberDir, ownerOf } from '../home/member-dir.ts';
import { epochsWithLedger, ledgerPath } from '../home/node-dir.ts';
import { createLedger, openLedger } from '../ledger/open.ts';
import type { SqliteLedger } from '../ledger/sqlite-ledger.ts';

/** This index is on no roster, since nothing is signed in an epoch that has ended. */
const NOBODY = -1;

/** A running peer's ledger of each epoch. They close when an epoch or the peer ends, so keep none across an await. */
export class Ledgers {
  readonly #open = new Map<number, SqliteLedger>();
  #closed = false;

  constructor(private readonly current: () => { home: MemberDir; ledger: SqliteLedger }) {}

  /** The ended epochs of which it has a ledger, oldest first. */
  get ended(): number[] {
    const { dir, roster } = this.current().home;
    const now = roster.spec.epoch;
    return now === 0 ? [] : epochsWithLedger(dir).filter((epoch) => epoch < now);
  }

  /** The ended epochs, and then the current one. */
  get epochs(): number[] {
    return [...this.ended, this.current().home.roster.spec.epoch];
  }

  /** Creates an empty ledger for an ended epoch that has none. */
  at(epoch: number): SqliteLedger {
    const { home, ledger: current } = this.current();
    if (epoch === home.roster.spec.epoch) return current;
    if (this.#closed) throw new Error('The peer has stopped.');
    const open = this.#open.get(epoch);
    if (open) return open;

    const [path, owner] = [ledgerPath(home.dir, epoch), ownerOf(home.chain.at(epoch), home)];
    if (!existsSync(path)) {
      rmSync(`${path}.new`, { force: true });
      createLedger(`${path}.new`, owner);
      renameDurably(`${path}.new`, path);
    }
    const ledger = openLedger(path, owner);
    this.#open.set(epoch, ledger);
    return ledger;
  }

  find(proposal: ProposalId): { epoch: number; ledger: SqliteLedger; row: ProposalRow } | undefined {
    for (const epoch of this.epochs.toReversed()) {
      const ledger = this.at(epoch);
      const row = ledger.proposal(proposal);
      if (row) return { epoch, ledger, row };
    }
    return undefined;
  }

  /** Runs parts of a core against an old ledger, each seeing what the last one stored, and commits them together. */
  amend(epoch: number, steps: ((context: Context) => void)[]): Event[] {
    const { chain, identity } = this.current().home;
    const ledger = this.at(epoch);
    const signer = new Signer(chain.at(epoch), NOBODY, identity);
    const context = new Context({ signer, verifier: chain.verifier(epoch), ledger });
    context.nowMs = Date.now();
    try {
      const events = steps.flatMap((step) => {
        step(context);
        const { store, events } = context.takeWork();
        ledger.write(store);
        return events;
      });
      ledger.commit();
      return events;
    } catch (error) {
      // Closing drops what was not committed.
      ledger.close();
      this.#open.delete(epoch);
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const ledger of this.#open.values()) ledger.close();
    this.#open.clear();
  }
}
