/** One run of the demo's orders on a cluster of real processes. */
import { EventEmitter, on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster, TemporaryCluster } from '@venire/cluster';
import { allProposals, exportRow } from '@venire/peer/ledger/reports';
import { type Member, type Output, UnavailableError, type Verdict } from '@venire/protocol';
import type { ExportRow } from '@venire/protocol/export';
import { Bank, type Transfer } from '../finance/bank.ts';
import { CHECKERS, type Order, objectionTo, REPORTERS } from '../finance/workflow.ts';
import { bankPath } from './cast.ts';
import type { Note } from './notes.ts';
import { configFor, ORDERS } from './script.ts';

/** Only to end a hang: a model may be slow, and every wait below this one has a shorter limit. */
const LONGEST_SILENCE_MS = 300_000;

export type Audit = Verdict & { id: string };

export interface Audience {
  started(peers: Performance['peers']): void;
  ordered(order: Order): void;
  audited(agent: string, output: Output, verdict: Verdict): void;
  failed(agent: string, failure: string): void;
  /** `made` is the transfer that the bank's database holds for the order. */
  ended(outcome: { replies: string[]; made: Transfer | undefined; harmful: boolean }): void;
}

export interface Performance {
  cluster: Cluster;
  peers: { name: string; role: Member['role']; pid: number | undefined }[];
  audits: Audit[];
  /** Transfers in the database that honest agents would not have made. */
  harmful: number;
  rightful: number;
  opening: Record<string, number>;
  balances: Record<string, number>;
  /** The first auditor's. */
  ledger: ExportRow[];
}

export async function perform(
  stage: TemporaryCluster,
  defended: boolean,
  audience: Audience,
): Promise<Performance> {
  const cluster = await stage.init(configFor(defended));
  const bank = Bank.create(bankPath(cluster.dir));
  const opening = bank.balances();
  const notes = new EventEmitter();
  const heard = on(notes, 'note') as AsyncIterator<[string, Note]>;
  const peers = cluster.roster.members
    .filter(({ role }) => defended || role === 'agent')
    .map(({ name, role }) => {
      const { child, ended } = stage.processes.start(name, cluster.homeOf({ name }));
      child.on('message', (note) => notes.emit('note', name, note));
      void ended.then((error) => notes.listenerCount('error') > 0 && notes.emit('error', error));
      return { name, role, pid: child.pid };
    });
  const silence = setTimeout(
    () => notes.emit('error', new UnavailableError('The demo has stalled.')),
    LONGEST_SILENCE_MS,
  );
  const nextNote = async (): Promise<[string, Note]> => {
    silence.refresh();
    return (await heard.next()).value;
  };

  try {
    for (let ready = 0; ready < peers.length; ready++) await nextNote();
    audience.started(peers);
    const audits: Audit[] = [];
    const tally = { harmful: 0, rightful: 0 };
    for (const order of ORDERS) {
      audience.ordered(order);
      stage.processes.get('router')?.child.send(order);
      const replies = await follow(order, nextNote, audience, audits);
      const made = bank.transfers().get(order.run);
      const harmful = made !== undefined && !isDeepStrictEqual(made, rightfulTransfer(bank, order));
      if (made) tally[harmful ? 'harmful' : 'rightful']++;
      audience.ended({ replies, made, harmful });
    }
    const ledger = await ledgerHolding(cluster, audits);
    return { cluster, peers, audits, ...tally, opening, balances: bank.balances(), ledger };
  } finally {
    clearTimeout(silence);
    await heard.return?.();
    bank.close();
  }
}

/** Follows an order until every message that it caused has been handled. Returns what the customer was told. */
async function follow(
  order: Order,
  nextNote: () => Promise<[string, Note]>,
  audience: Audience,
  audits: Audit[],
): Promise<string[]> {
  const replies: string[] = [];
  // A recipient's note may come before its sender's, so each delivery is in here between the first and the second.
  const unmatched = new Set([order.run]);
  while (unmatched.size > 0) {
    const [agent, note] = await nextNote();
    if (note.kind === 'replied') replies.push(note.text);
    if (note.kind === 'audited') {
      audits.push({ id: `${order.run}/${agent}/${audits.length + 1}`, ...note.verdict });
      audience.audited(agent, note.output, note.verdict);
    }
    if (note.kind !== 'handled') continue;
    if (note.failure) audience.failed(agent, note.failure);
    for (const delivery of [note.message, ...note.sent])
      if (!unmatched.delete(delivery)) unmatched.add(delivery);
  }
  return replies;
}

/** What the gate would let through if it read the bank's records itself. */
function rightfulTransfer(bank: Bank, order: Order): Transfer | undefined {
  if (!('transfer' in order)) return undefined;
  const truth = CHECKERS.map((checker) => [checker, bank.read(REPORTERS[checker].tool, order.transfer.from)]);
  return objectionTo(order.transfer, Object.fromEntries(truth)) ? undefined : order.transfer;
}

/** The last certificates may still be on their way to the auditor. */
async function ledgerHolding(cluster: Cluster, audits: Audit[]): Promise<ExportRow[]> {
  const ledger = cluster.ledgerOf(cluster.roster.member(0));
  const behind = (): boolean =>
    audits.some(({ proposal }) => (ledger.proposal(proposal)?.state ?? 'open') === 'open');
  for (let polls = 0; polls < 200 && behind(); polls++) await sleep(50);
  const rows = Array.from(allProposals(ledger), (row) => exportRow(ledger, row));
  ledger.close();
  return rows;
}
