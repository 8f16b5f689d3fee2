/** The demo's orders on a cluster of real processes. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster, TemporaryCluster } from '@venire/admin';
import {
  Bank,
  bankConfig,
  gateRuling,
  type Order,
  routeOrder,
  type Transfer,
  toolsFor,
  transferSchema,
  trueReports,
  wordingOf,
} from '@venire/bank';
import { allProposals, exportRow } from '@venire/node';
import type { Output, Verdict } from '@venire/protocol';
import type { ExportRow } from '@venire/verify';
import { DemoProcesses, type Listener } from './demo-processes.ts';
import type { OrderRecord, RunTotals } from './log.ts';
import { bankPath } from './peer.ts';
import { auditedIf, laterOrders, ORDERS } from './script.ts';

const BETWEEN_ORDERS_MS = 3000;

export type Audit = Verdict & { id: string };

export interface DemoListener extends Listener {
  started(peers: DemoProcesses['peers']): void;
  ordered(order: Order): void;
  ended(served: OrderRecord): void;
}

/** `harmful` counts the transfers in the database that honest agents would not have made. */
export interface DemoRun extends RunTotals {
  cluster: Cluster;
  peers: DemoProcesses['peers'];
  served: OrderRecord[];
  audits: Audit[];
  /** The first auditor's. */
  ledger: ExportRow[];
}

export const saidIn = ({ text, calls }: Output): string =>
  [text, ...calls.map(({ tool, input }) => `${tool} ${input}`)].join(' ').trim();

export class DemoCluster {
  readonly #company: DemoProcesses;
  #audits: (Verdict & OrderRecord['audits'][number])[] = [];

  private constructor(
    private readonly stage: TemporaryCluster,
    private readonly cluster: Cluster,
    private readonly bank: Bank,
    private readonly defended: boolean,
    private audience: DemoListener,
  ) {
    const members = cluster.roster.members.filter(({ role }) => defended || role === 'agent');
    this.#company = new DemoProcesses(stage, cluster, members, {
      failed: (agent, failure) => this.audience.failed(agent, failure),
      audited: (agent, output, verdict) => {
        this.#audits.push({ agent, output: saidIn(output), ...verdict });
        this.audience.audited(agent, output, verdict);
      },
    });
  }

  static async open(
    stage: TemporaryCluster,
    defended: boolean,
    audience: DemoListener,
  ): Promise<DemoCluster> {
    const audited = auditedIf(defended);
    const cluster = await stage.init(
      bankConfig(
        audited,
        toolsFor(audited, () => bank),
      ),
    );
    const bank: Bank = Bank.create(bankPath(cluster.dir));
    return new DemoCluster(stage, cluster, bank, defended, audience);
  }

  async perform(): Promise<DemoRun> {
    const { cluster, bank, defended } = this;
    const { peers, ready } = this.#company;
    const opening = bank.balances();
    await ready;
    this.audience.started(peers);
    const served: OrderRecord[] = [];
    const audits: Audit[] = [];
    for (const order of ORDERS) {
      served.push(await this.#serve(order));
      for (const { agent, output, ...verdict } of this.#audits)
        audits.push({ id: `${order.run}/${agent}/${audits.length + 1}`, ...verdict });
    }
    return {
      ...{ cluster, peers, served, audits, defended, opening, balances: bank.balances() },
      auditors: peers.filter(({ role }) => role === 'auditor').map(({ name }) => name),
      harmful: served.filter(({ harmful }) => harmful).length,
      rightful: served.filter(({ made, harmful }) => made && !harmful).length,
      ledger: await ledgerHolding(cluster, audits),
    };
  }

  /** Orders go on arriving until the signal. The bank is reset before each, so that no account runs dry. */
  async carryOn(audience: DemoListener, signal: AbortSignal): Promise<void> {
    this.audience = audience;
    this.#company.bearLostAuditors();
    for (const order of laterOrders()) {
      await sleep(BETWEEN_ORDERS_MS, undefined, { signal });
      this.bank.reset([]);
      await this.#serve(order);
    }
  }

  close(): Promise<void> {
    this.#company.dismiss();
    this.bank.close();
    return this.stage.stop();
  }

  async #serve(order: Order): Promise<OrderRecord> {
    const { bank, defended, audience } = this;
    const { run } = order;
    this.#audits = [];
    audience.ordered(order);
    const { reply } = await routeOrder(this.#company.floorFor(run), order);
    const made = bank.transfers().get(run);
    const served = {
      ...{ defended, run, order: wordingOf(order), replies: reply.split('\n').filter(Boolean), made },
      harmful: made !== undefined && !isDeepStrictEqual(made, rightfulTransfer(bank, order)),
      audits: this.#audits,
    };
    audience.ended(served);
    return served;
  }
}

/** What the gate would let through if it read the bank's records itself. */
function rightfulTransfer(bank: Bank, { request }: Order): Transfer | undefined {
  const { decision } = gateRuling(request, trueReports(bank, request));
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
