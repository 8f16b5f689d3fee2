import { setTimeout as sleep } from 'node:timers/promises';
import { type MemberIndex, toHex } from '@venire/protocol';
import { PAUSE } from '../control/routes.ts';
import type { RpcEndpoint } from '../control/rpc-endpoint.ts';
import type { EpochRuntime } from '../epoch-runtime.ts';

const TELL_MS = 3000;
/** Auditors still admit what an agent numbered just before the pause, since a proposal that only some admit must time out. */
const GRACE_MS = 1000;

/** Drains an epoch: the agents stop numbering, and then the auditors stop admitting. Each request for a pause is a lease. */
export class Pause {
  on = false;
  readonly #leases = new Map<MemberIndex | 'operator', { untilMs: number; timer: NodeJS.Timeout }>();

  constructor(
    private readonly runtime: Pick<EpochRuntime, 'home' | 'running' | 'network' | 'give'>,
    private readonly rpc: RpcEndpoint,
  ) {}

  lease(holder: MemberIndex | 'operator', ms: number): void {
    const wanted = this.#wanted;
    clearTimeout(this.#leases.get(holder)?.timer);
    this.#leases.delete(holder);
    if (ms > 0) {
      const timer = setTimeout(() => this.lease(holder, 0), ms).unref();
      this.#leases.set(holder, { untilMs: performance.now() + ms, timer });
    }
    if (!this.runtime.running) return;
    const told = Promise.all(this.runtime.network.linked.map((member) => this.#tell(member)));
    if (this.runtime.home.self.role === 'agent' || !this.#wanted) this.#apply();
    else if (!wanted) void told.then(() => sleep(GRACE_MS)).then(() => this.#apply());
  }

  onLink(member: MemberIndex): void {
    if (this.#wanted) void this.#tell(member);
  }

  /** One auditor alone must not be able to stop an agent. */
  get #wanted(): boolean {
    return this.#leases.has('operator') || this.#leases.size >= this.runtime.home.roster.oneHonest;
  }

  #apply(): void {
    if (this.on === this.#wanted) return;
    this.on = this.#wanted;
    this.runtime.give({ kind: 'pause', on: this.on });
  }

  /** Auditors pass the pause on, because most agents do not listen and the operator cannot reach them. */
  async #tell(member: MemberIndex): Promise<void> {
    const { roster, self } = this.runtime.home;
    if (self.role !== 'auditor' || !roster.isAgent(member)) return;
    const ms = Math.max(0, Math.floor((this.#leases.get('operator')?.untilMs ?? 0) - performance.now()));
    const target = { key: toHex(roster.member(member).key) };
    await this.rpc
      .call(target, PAUSE, { epoch: roster.spec.epoch, ms }, AbortSignal.timeout(TELL_MS))
      .catch(() => {});
  }
}
