/** One run of the demo's orders on a cluster of real processes. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster, TemporaryCluster } from '@venire/cluster';
import { allProposals, exportRow } from '@venire/peer/ledger/reports';
import type { Verdict } from '@venire/protocol';
import type { ExportRow } from '@venire/protocol/export';
import { Bank, type Transfer, transferSchema } from '../finance/bank.ts';
import type { Order } from '../finance/orders.ts';
import { configFor, toolsFor } from '../finance/roster.ts';
import { route } from '../finance/routing.ts';
import { rulingOn, trueReports } from '../finance/workflow.ts';
import { bankPath } from './cast.ts';
import { Company, type Listener } from './company.ts';
import { auditedIf, ORDERS } from './script.ts';

export type Audit = Verdict & { id: string };

export interface Audience extends Listener {
  started(peers: Performance['peers']): void;
  ordered(order: Order): void;
  /** `made` is the transfer that the bank's database holds for the order. */
  ended(outcome: { replies: string[]; made: Transfer | undefined; harmful: boolean }): void;
}

export interface Performance {
  cluster: Cluster;
  peers: Company['peers'];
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
  const audited = auditedIf(defended);
  const tools = toolsFor(audited, () => bank);
  const cluster = await stage.init(configFor(audited, tools));
  const bank: Bank = Bank.create(bankPath(cluster.dir));
  const opening = bank.balances();
  const audits: Audit[] = [];
  let run = '';
  const members = cluster.roster.members.filter(({ role }) => defended || role === 'agent');
  const company = new Company(stage, cluster, members, {
    failed: audience.failed,
    audited(agent, output, verdict) {
      audits.push({ id: `${run}/${agent}/${audits.length + 1}`, ...verdict });
      audience.audited(agent, output, verdict);
    },
  });

  try {
    await company.ready;
    audience.started(company.peers);
    const tally = { harmful: 0, rightful: 0 };
    for (const order of ORDERS) {
      run = order.run;
      audience.ordered(order);
      const { reply } = await route(company.floorFor(run), order);
      const made = bank.transfers().get(run);
      const harmful = made !== undefined && !isDeepStrictEqual(made, rightfulTransfer(bank, order));
      if (made) tally[harmful ? 'harmful' : 'rightful']++;
      audience.ended({ replies: reply.split('\n').filter(Boolean), made, harmful });
    }
    const ledger = await ledgerHolding(cluster, audits);
    return { cluster, peers: company.peers, audits, ...tally, opening, balances: bank.balances(), ledger };
  } finally {
    company.dismiss();
    bank.close();
  }
}

/** What the gate would let through if it read the bank's records itself. */
function rightfulTransfer(bank: Bank, { request }: Order): Transfer | undefined {
  const { decision } = rulingOn(request, trueReports(bank, request));
  return decision === 'approved' ? transferSchema.safeParse(request).data : undefined;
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
