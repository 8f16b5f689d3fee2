/** The agents that the gateway speaks for. Each joins at its first request, and leaves if its own program wants in. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Folder, Service } from '@venire/admin';
import { type AgentPeer, isAskedFor, isLocked, joinCluster, type Monitor, markAsLoan } from '@venire/node';
import { messageOf, UnavailableError } from '@venire/protocol';

const POLL_MS = 200;

interface Seat {
  peer: Promise<AgentPeer>;
  /** The same, once it has joined. */
  joined?: AgentPeer;
  users: number;
}

const heldElsewhere = (name: string): UnavailableError =>
  new UnavailableError(`Another process has taken ${name}'s folder, so the gateway cannot speak for it.`);

export class AgentPool {
  readonly #seats = new Map<string, Seat>();
  readonly #leaving = new Map<string, Promise<unknown>>();
  readonly #watch = setInterval(() => this.#giveBack(), POLL_MS).unref();
  #probes = 0;
  #closed = false;

  constructor(
    private readonly cluster: Folder,
    private readonly monitor: Monitor,
  ) {}

  get busy(): boolean {
    return [...this.#seats.values()].some(({ users }) => users > 0);
  }

  async use<T>(name: string, work: (peer: AgentPeer) => Promise<T>): Promise<T> {
    if (this.#closed) throw new UnavailableError('The gateway is stopping.');
    if (this.#seats.has(name) && isAskedFor(this.cluster.homeOf({ name }))) throw heldElsewhere(name);
    const seat = this.#seats.get(name) ?? this.#seat(name);
    seat.users++;
    try {
      return await work(await seat.peer);
    } finally {
      seat.users--;
    }
  }

  /** The gateway has links only through an agent. So with none seated, a probe seats the next of `agents` that is free. */
  unreadiness(agents: Service[]): string | undefined {
    if (this.#closed) return 'stopping';
    const reasons = [...this.#seats.values()].map(({ joined }) =>
      joined ? joined.node.unreadiness : 'starting',
    );
    if (reasons.length > 0) return reasons.includes(undefined) ? undefined : reasons[0];
    const free = agents.filter(({ home }) => !isLocked(home));
    // In turn, so that one agent that cannot join does not hide the others.
    const next = free[this.#probes++ % free.length];
    if (next) this.#seat(next.name);
    return next ? 'starting' : "no agent's folder is free";
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#watch);
    for (const [name, seat] of this.#seats) this.#leave(name, seat);
    await Promise.all(this.#leaving.values());
  }

  #seat(name: string): Seat {
    const seat: Seat = { peer: this.#join(name), users: 0 };
    this.#seats.set(name, seat);
    // One that could not join, or has stopped, is tried again at the next request.
    const forget = (): boolean => this.#seats.get(name) === seat && this.#seats.delete(name);
    seat.peer
      .then((peer) => {
        seat.joined = peer;
        return peer.node.stopped;
      })
      .then(forget, forget);
    return seat;
  }

  async #join(name: string): Promise<AgentPeer> {
    await this.#leaving.get(name);
    const home = this.cluster.homeOf({ name });
    // Trying for the lock would hold up every other agent's requests.
    if (isLocked(home)) throw heldElsewhere(name);
    try {
      markAsLoan(home);
      const peer = await joinCluster({ home });
      this.monitor.watch(peer.node);
      return peer;
    } catch (error) {
      this.monitor.log.error({ event: 'failed', peer: name }, `${name} cannot join: ${messageOf(error)}`);
      throw new UnavailableError(`The gateway cannot speak for ${name} now. Its log says why.`);
    }
  }

  #giveBack(): void {
    for (const [name, seat] of this.#seats) {
      if (seat.users === 0 && isAskedFor(this.cluster.homeOf({ name }))) this.#leave(name, seat);
    }
  }

  #leave(name: string, { peer }: Seat): void {
    this.#seats.delete(name);
    // The pause lets the process that asked get there before our own next request.
    const left = peer.then((joined) => joined.close()).then(() => sleep(this.#closed ? 0 : 2 * POLL_MS));
    this.#leaving.set(
      name,
      left.catch(() => {}),
    );
  }
}
