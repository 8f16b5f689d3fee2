import { statSync } from 'node:fs';
import { type Chain, Roster, Verifier } from '@venire/protocol';
import { LRUCache } from 'lru-cache';
import { ownerOf } from '../home/member-dir.ts';
import { epochsWithLedger, ledgerPath } from '../home/node-dir.ts';
import { openLedger } from '../ledger/database.ts';
import { SqliteLedger } from '../ledger/sqlite-ledger.ts';

/** One epoch's ledger. */
export interface EpochLedger {
  epoch: number;
  ended: boolean;
  ledger: SqliteLedger;
  /** Decodes and checks no signature: the peer did that before it stored them, and a reader must do it again anyway. */
  decoder: Verifier;
  /** The peer's place on this epoch's roster. */
  self: number | undefined;
  /** What is dear to decode and never changes, by proposal. */
  previews: LRUCache<string, string>;
}

function decoderFor({ terms, suite }: Roster): Verifier {
  const trust = (): (() => boolean) => () => true;
  return new Verifier(new Roster(terms, { ...suite, verifier: trust, thresholdVerifier: trust }));
}

/** A peer's ledgers, on connections that cannot write. The peer may be running or not. */
export class LedgerReader {
  readonly #open = new Map<number, { file: string; volume: EpochLedger }>();

  constructor(
    private readonly dir: string,
    private readonly name: string,
    private readonly chain: () => Chain | undefined,
  ) {}

  get epochs(): number {
    return this.chain()?.epochs ?? 0;
  }

  /** Nothing for an epoch that the peer has no ledger of. */
  volume(epoch: number): EpochLedger | undefined {
    const roster = this.chain()?.rosters[epoch];
    if (!roster) return undefined;
    const path = ledgerPath(this.dir, epoch);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats && epochsWithLedger(this.dir).length > 0) return undefined;
    // A rebuild or a restore puts another file in its place.
    const file = `${roster.id} ${stats?.ino}`;
    let held = this.#open.get(epoch);
    if (held?.file !== file) {
      this.#open.delete(epoch);
      held?.volume.ledger.close();
      held = { file, volume: this.#openVolume(path, roster) };
      this.#open.set(epoch, held);
    }
    return { ...held.volume, ended: epoch < this.epochs - 1 };
  }

  *newestFirst(from = this.epochs - 1): Iterable<EpochLedger> {
    for (let epoch = Math.min(from, this.epochs - 1); epoch >= 0; epoch--) {
      const volume = this.volume(epoch);
      if (volume) yield volume;
    }
  }

  close(): void {
    for (const { volume } of this.#open.values()) volume.ledger.close();
    this.#open.clear();
  }

  #openVolume(path: string, roster: Roster): EpochLedger {
    const connection = openLedger(path, ownerOf(roster, { name: this.name }));
    connection.exec('PRAGMA query_only = ON');
    return {
      epoch: roster.terms.epoch,
      ended: false,
      ledger: new SqliteLedger(connection),
      decoder: decoderFor(roster),
      self: roster.named(this.name)?.index,
      previews: new LRUCache({ max: 512 }),
    };
  }
}

export const lastPosition = ({ ledger }: EpochLedger): number =>
  ledger.connection.column<number | null>('SELECT max(position) FROM proposals')[0] ?? 0;
