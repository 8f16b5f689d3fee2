import { existsSync, rmSync } from 'node:fs';
import { renameDurably } from '@venire/files';
import { Context, type Event, type ProposalId, type ProposalRow, Signer } from '@venire/protocol';
import { type MemberDir, ownerOf } from '../home/member-dir.ts';
import { epochsWithLedger, ledgerPath } from '../home/node-dir.ts';
import { createLedger, openLedger } from '../ledger/database.ts';
import { SqliteLedger } from '../ledger/sqlite-ledger.ts';

/** No place on any roster: nothing is signed in an epoch that has ended. */
const NOBODY = -1;

export interface Found {
  epoch: number;
  ledger: SqliteLedger;
  row: ProposalRow;
}

/** A running peer's ledgers of the epochs that have ended. They close with the peer, so none may be kept across an await. */
export class Archive {
  readonly #open = new Map<number, SqliteLedger>();
  #closed = false;

  constructor(private readonly home: () => MemberDir) {}

  /** Those that it has a ledger for, oldest first. */
  get epochs(): number[] {
    const { dir, roster } = this.home();
    return epochsWithLedger(dir).filter((epoch) => epoch < roster.terms.epoch);
  }

  /** Makes an empty one if there is none. */
  ledger(epoch: number): SqliteLedger {
    if (this.#closed) throw new Error('The peer has stopped.');
    const open = this.#open.get(epoch);
    if (open) return open;
    const home = this.home();
    const [path, owner] = [ledgerPath(home.dir, epoch), ownerOf(home.chain.at(epoch), home)];
    if (!existsSync(path)) {
      rmSync(`${path}.new`, { force: true });
      createLedger(`${path}.new`, owner);
      renameDurably(`${path}.new`, path);
    }
    const ledger = new SqliteLedger(openLedger(path, owner));
    this.#open.set(epoch, ledger);
    return ledger;
  }

  find(proposal: ProposalId): Found | undefined {
    for (const epoch of this.epochs.toReversed()) {
      const ledger = this.ledger(epoch);
      const row = ledger.proposal(proposal);
      if (row) return { epoch, ledger, row };
    }
    return undefined;
  }

  /** Runs parts of a core against an old ledger, each seeing what the last one stored, and commits them together. */
  amend(epoch: number, steps: ((context: Context) => void)[]): Event[] {
    const { chain, identity } = this.home();
    const ledger = this.ledger(epoch);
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
