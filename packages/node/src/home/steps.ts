import { type Chain, type MemberIndex, stepKey } from '@venire/protocol';
import { openLedger } from '../ledger/open.ts';
import { takenSteps } from '../ledger/queries.ts';
import type { SqliteLedger } from '../ledger/sqlite-ledger.ts';
import { ownerOf } from './member-dir.ts';
import { epochsWithLedger, ledgerPath, type NodeDir } from './node-dir.ts';

/** A recipient acts once for a step, also when its producer sends it again under a new roster. */
export function carryStepsOver(nodeDir: NodeDir, chain: Chain): void {
  const newest = chain.epochs - 1;
  const last = epochsWithLedger(nodeDir.dir).findLast((epoch) => epoch < newest);
  if (last === undefined) return;
  const open = (epoch: number): SqliteLedger =>
    openLedger(ledgerPath(nodeDir.dir, epoch), ownerOf(chain.at(epoch), nodeDir));

  const old = open(last);
  const steps = takenSteps(old);
  old.close();
  const ledger = open(newest);
  try {
    for (const [key, proposal] of steps) {
      const [producer, run, step]: [MemberIndex, string, string] = JSON.parse(key);
      const signer = chain.current.named(chain.at(last).member(producer).name)?.index;
      if (signer !== undefined)
        ledger.write([{ kind: 'step', key: stepKey({ signer, run, step }), proposal }]);
    }
    ledger.commit();
  } finally {
    ledger.close();
  }
}
