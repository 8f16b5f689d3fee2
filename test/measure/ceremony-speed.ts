/** One auditor's arithmetic in a key ceremony: how long it takes in its thread, and how long the event loop stands still. */
import { randomBytes } from 'node:crypto';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { assert, maxFaults, quorum, toHex } from '@venire/protocol';
import { frostFor } from '../../packages/admin/src/ceremony/rounds/frost.ts';
import type { CeremonyList } from '../../packages/admin/src/ceremony/rounds/list.ts';
import { polynomialInThread } from '../../packages/admin/src/ceremony/thread.ts';

const POOLS = [4, 7, 16, 31];

/** What the other auditors would send to auditor 0, whose abscissa is 1. */
function othersOf(list: CeremonyList) {
  const frost = frostFor(list);
  const { Fn } = frost.utils;
  const signers = { min: list.threshold, max: list.auditors.length };
  return list.auditors.slice(1).map((_, index) => {
    const round = frost.DKG.round1(frost.Identifier.fromNumber(index + 2), signers);
    const share = round.secret.coefficients?.reduce((sum, one) => Fn.add(sum, one)) ?? 0n;
    const commitment = {
      points: round.public.commitment.map(toHex),
      proof: toHex(round.public.proofOfKnowledge),
    };
    return { commitment, share: toHex(Fn.toBytes(share)) };
  });
}

async function measure(auditors: number) {
  const threshold = quorum({ auditors, faults: maxFaults(auditors) });
  const list = { id: toHex(randomBytes(32)), threshold, auditors: Array(auditors).fill({}) } as CeremonyList;
  const others = othersOf(list);

  const delay = monitorEventLoopDelay();
  delay.enable();
  const [cpu, beganMs] = [process.cpuUsage(), performance.now()];
  const arithmetic = polynomialInThread(list, 0);
  await arithmetic.deal([await arithmetic.commit(), ...others.map(({ commitment }) => commitment)]);
  const keys = await arithmetic.combine([null, ...others.map(({ share }) => share)]);
  assert('poolKey' in keys, 'honest shares combine');
  const { user, system } = process.cpuUsage(cpu);
  delay.disable();
  return {
    pool: `${threshold} of ${auditors}`,
    'processor s': Number(((user + system) / 1e6).toFixed(1)),
    'wall s': Number(((performance.now() - beganMs) / 1000).toFixed(1)),
    'longest stall ms': Math.round(delay.max / 1e6),
  };
}

// The thread does not keep the process alive.
const alive = setInterval(() => {}, 1000);
const rows = [];
for (const auditors of POOLS) rows.push(await measure(auditors));
clearInterval(alive);
console.table(rows);
