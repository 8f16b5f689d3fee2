/** Peers change epoch at different moments, or long after, so each fills its old ledgers from the others'. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Context,
  demand,
  type Event,
  hash,
  holds,
  listFor,
  type Member,
  messageOf,
  NOTHING_HELD,
  readCertificate,
  recordCertificate,
  toBase64,
  toHex,
  UnavailableError,
  uint,
} from '@venire/protocol';
import { z } from 'zod';
import { route } from '../control/route.ts';
import type { Caller, RpcEndpoint } from '../control/rpc-endpoint.ts';
import type { EpochRuntime } from '../epoch-runtime.ts';
import type { Ledgers } from './ledgers.ts';

const PAGE = 256;
/** Verifying this many holds the event loop about as long as a batch of the core does. */
const BATCH = 8;
/** The pause between pages. History is not urgent, and a faulty peer's list may never end. */
const PACE_MS = 10;
const RETRY_MS = 5000;

const itemSchema = z.object({ proposal: hash, path: z.enum(['sentry', 'pool']) });
type Item = z.infer<typeof itemSchema>;

const LISTING = route(
  'history/listing',
  z.object({ epoch: uint, after: uint }),
  z.object({ items: z.array(itemSchema).max(PAGE), next: uint, more: z.boolean() }),
);

const CERTIFICATES = route(
  'history/certificates',
  z.object({ epoch: uint, items: z.array(itemSchema).max(BATCH) }),
  z.array(z.base64()).max(BATCH),
);

export interface HistoryListener {
  /** An event that an old certificate caused. Its member indices are those of the ended epoch. */
  backfilled(event: Event): void;
  notice(news: string): void;
}

/** Each epoch has one. It reads each peer's list when a link to it comes up, which shows that both have moved on. */
export class History {
  /** Settles once a quorum's lists are read, or the epoch is over. */
  readonly caughtUp: Promise<void>;
  readonly #catching = Promise.withResolvers<void>();
  readonly #reading = new Set<Member>();
  readonly #read = new Set<Member>();

  constructor(
    private readonly runtime: Pick<EpochRuntime, 'home' | 'running' | 'network'>,
    private readonly rpc: RpcEndpoint,
    private readonly ledgers: Ledgers,
    private readonly listener: HistoryListener,
  ) {
    this.caughtUp = this.#catching.promise;
    const isMember = ({ member }: Caller): boolean => member !== undefined;
    rpc.serve(LISTING, isMember, ({ epoch, after }, { member }) => this.#list(epoch, after, member));
    rpc.serve(CERTIFICATES, isMember, ({ epoch, items }) =>
      items.flatMap(({ proposal, path }) => {
        const bytes = ledgers.ended.includes(epoch) && ledgers.at(epoch).certificate(proposal, path);
        return bytes ? toBase64(bytes) : [];
      }),
    );
  }

  /** A quorum's lists are read, or no epoch has ended. */
  get complete(): boolean {
    const { spec, quorum } = this.runtime.home.roster;
    return spec.epoch === 0 || this.#read.size >= quorum;
  }

  end(): void {
    this.#catching.resolve();
  }

  async readFrom(source: Member): Promise<void> {
    const { roster, self } = this.runtime.home;
    const betweenAgents = self.role === 'agent' && source.role === 'agent';
    if (roster.spec.epoch === 0 || betweenAgents || this.#reading.has(source)) return;
    this.#reading.add(source);
    while (this.runtime.running && this.runtime.network.linked.includes(source.index)) {
      if (await this.#readAll(source)) {
        if (source.role === 'auditor' && this.#read.add(source).size >= roster.quorum) this.end();
        break;
      }
      await sleep(RETRY_MS, undefined, { ref: false });
    }
    this.#reading.delete(source);
  }

  /** Says whether it has had all that this source will give. */
  async #readAll(source: Member): Promise<boolean> {
    try {
      for (const epoch of this.#wanted) await this.#readEpoch(source, epoch);
    } catch (error) {
      if (error instanceof UnavailableError || !this.runtime.running) return false;
      this.listener.notice(`Old certificates cannot be had from ${source.name}: ${messageOf(error)}`);
    }
    return true;
  }

  /** An auditor keeps all history, so that it survives the replacing of every machine. */
  get #wanted(): number[] {
    const { self, roster } = this.runtime.home;
    return self.role === 'agent' ? this.ledgers.ended : [...Array(roster.spec.epoch).keys()];
  }

  /** The cursor moves only past what is held, so a faulty peer stalls nothing but the reading of its own list. */
  async #readEpoch(source: Member, epoch: number): Promise<void> {
    const target = { key: toHex(source.key) };
    for (let more = true; more && this.runtime.running; ) {
      const after = this.ledgers.at(epoch).source(target.key);
      const page = await this.rpc.call(target, LISTING, { epoch, after });
      for (let missing = this.#missing(epoch, page.items); missing.length > 0; ) {
        const items = missing.slice(0, BATCH);
        this.#store(epoch, items, await this.rpc.call(target, CERTIFICATES, { epoch, items }));
        demand(this.#missing(epoch, items).length === 0, 'bad-certificate', 'it lacks one that it listed');
        missing = this.#missing(epoch, missing);
      }
      if (page.next !== after) {
        const ledger = this.ledgers.at(epoch);
        ledger.advanceSource(target.key, page.next);
        ledger.commit();
      }
      more = page.more;
      if (more) await sleep(PACE_MS, undefined, { ref: false });
    }
  }

  #missing(epoch: number, items: Item[]): Item[] {
    const ledger = this.ledgers.at(epoch);
    return items.filter(({ proposal, path }) => !holds(ledger.proposal(proposal) ?? NOTHING_HELD, path));
  }

  #store(epoch: number, asked: Item[], encoded: string[]): void {
    const { chain } = this.runtime.home;
    // Another peer's answer may have brought them meanwhile, and verifying is the cost.
    const missing = new Set(this.#missing(epoch, asked));
    const certificates = encoded
      .filter((_, index) => asked[index] && missing.has(asked[index]))
      .map((one) => readCertificate(chain.verifier(epoch), Buffer.from(one, 'base64')));
    const audited = certificates.every(({ path }) => path !== 'direct');
    demand(audited, 'tier-too-low', 'direct outputs travel only as deliveries');
    const steps = certificates.map((one) => (context: Context) => void recordCertificate(context, one));
    for (const event of this.ledgers.amend(epoch, steps)) this.listener.backfilled(event);
  }

  /** An auditor is shown everything, and an agent what it was party to and the revocations that taint that. */
  #list(epoch: number, after: number, reader: Member | undefined): z.infer<typeof LISTING.response> {
    if (!reader || !this.ledgers.ended.includes(epoch)) return { items: [], next: after, more: false };
    const ledger = this.ledgers.at(epoch);
    // A cursor beyond the end was made for a ledger that has since been replaced.
    if (after > 0 && ledger.certificatesAfter(after - 1, 1).length === 0)
      return { items: [], next: 0, more: true };
    const roster = this.runtime.home.chain.at(epoch);
    const then = roster.named(reader.name);
    // An auditor may have joined since, and is shown what any auditor of that epoch is.
    const place = reader.role === 'auditor' ? 0 : then?.role === 'agent' ? then.index : roster.members.length;
    const page = ledger.certificatesAfter(after, PAGE);
    const { items, next } = listFor({ roster, ledger }, place, page, PAGE);
    return { items, next: next ?? after, more: page.length === PAGE || next !== page.at(-1)?.position };
  }
}
