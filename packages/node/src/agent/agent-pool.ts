import { UnavailableError } from '@venire/protocol';

interface Pooled {
  ended: Promise<unknown>;
  close(): Promise<void>;
}

/** The agents that one process speaks for. Each is opened when it is first needed, and again after it has ended. */
export class AgentPool<Agent extends Pooled> {
  readonly #entries = new Map<string, { opening: Promise<Agent>; agent?: Agent }>();
  #closed = false;

  constructor(private readonly open: (name: string) => Promise<Agent>) {}

  /** An agent that is still being opened is `undefined`. */
  get agents(): (Agent | undefined)[] {
    return [...this.#entries.values()].map(({ agent }) => agent);
  }

  async get(name: string): Promise<Agent> {
    if (this.#closed)
      throw new UnavailableError(`${name} has left the cluster, since its process is stopping.`);
    const known = this.#entries.get(name);
    if (known) return known.opening;
    const opening = this.open(name);
    const forget = (): boolean => this.#entries.delete(name);
    this.#entries.set(name, { opening });
    opening.then((agent) => {
      this.#entries.set(name, { opening, agent });
      void agent.ended.then(forget);
    }, forget);
    return opening;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([...this.#entries.values()].map(async ({ opening }) => (await opening).close()));
  }
}
