import { InputError, type Member, type MembershipBundle, messageOf, toHex } from '@venire/protocol';
import type { Target } from '../control/dialer.ts';
import { MEMBERSHIP, OFFER } from '../control/routes.ts';
import type { RpcEndpoint } from '../control/rpc-endpoint.ts';
import { type Vetted, vet } from '../home/adopt.ts';
import { memberAddress, membershipBundleOf, type NodeDir } from '../home/node-dir.ts';

const POLL_MS = 5000;
const SPREAD_MS = 2000;

const dialTargetOf = (nodeDir: NodeDir, { name, key }: Member): Target => ({
  key: toHex(key),
  address: memberAddress(nodeDir, name),
});

export interface MembershipListener {
  /** It must store the bundle and update `rpc.nodeDir` before it returns. */
  adopt(vetted: Vetted): void;
  /** Whether the peer has so few links that it may have been left behind. */
  isAlone(): boolean;
  notice(news: string): void;
}

/** Takes new membership bundles from anyone, since the operator signed them, and passes them to peers that are behind. */
export class MembershipUpdates {
  readonly #poll = setInterval(() => this.#pollNextAuditor(), POLL_MS).unref();
  /** The members with whom a comparison is under way. */
  readonly #comparing = new Set<string>();
  #considering: Promise<unknown> = Promise.resolve();
  #polls = 0;
  #stopped = false;

  constructor(
    private readonly rpc: RpcEndpoint,
    private readonly listener: MembershipListener,
  ) {
    const anyone = (): boolean => true;
    rpc.serve(MEMBERSHIP, anyone, ({ after }) => ({
      edition: (this.#epoch > (after ?? -1) && membershipBundleOf(rpc.nodeDir)) || null,
    }));
    rpc.serve(OFFER, anyone, async ({ edition }) => {
      await this.#consider(edition);
      return { epoch: this.#epoch };
    });
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#poll);
  }

  /** This is best effort. A peer that misses it finds out when its next link fails to form. */
  async spread(targets: Target[]): Promise<void> {
    const edition = membershipBundleOf(this.rpc.nodeDir);
    if (!edition) return;
    const offer = (target: Target): Promise<unknown> =>
      this.rpc.call(target, OFFER, { edition }, AbortSignal.timeout(SPREAD_MS));
    await Promise.allSettled(targets.map(offer));
  }

  /** Whichever of the two is behind catches up. */
  async compareWith(member: Member): Promise<void> {
    if (this.#comparing.has(member.name)) return;
    this.#comparing.add(member.name);
    try {
      const target = dialTargetOf(this.rpc.nodeDir, member);
      const { edition } = await this.rpc.call(target, MEMBERSHIP, { after: this.#epoch });
      const own = membershipBundleOf(this.rpc.nodeDir);
      if (edition) await this.#consider(edition);
      else if (own) await this.rpc.call(target, OFFER, { edition: own });
    } catch (error) {
      if (error instanceof InputError)
        this.listener.notice(`The roster cannot be agreed with ${member.name}: ${messageOf(error)}`);
    } finally {
      // Links are dialled again every second, and a disagreement that lasts should not be compared as often.
      setTimeout(() => this.#comparing.delete(member.name), POLL_MS / 2).unref();
    }
  }

  get #epoch(): number {
    return (this.rpc.nodeDir.chain?.epochs ?? 0) - 1;
  }

  /** Bundles are taken one at a time, so that each is checked against what the last one left. */
  #consider(edition: MembershipBundle): Promise<void> {
    const considered = this.#considering.then(async () => {
      const vetted = await vet(this.rpc.nodeDir, edition);
      if (vetted && !this.#stopped) this.listener.adopt(vetted);
    });
    this.#considering = considered.catch(() => {});
    return considered;
  }

  /** A peer must also ask by itself, since the first auditor dials nobody, and nobody dials a peer that was removed. */
  #pollNextAuditor(): void {
    const { chain, name } = this.rpc.nodeDir;
    const others = chain?.current.members.filter((one) => one.role === 'auditor' && one.name !== name) ?? [];
    const next = others[this.#polls++ % others.length];
    if (next && this.listener.isAlone()) void this.compareWith(next);
  }
}
