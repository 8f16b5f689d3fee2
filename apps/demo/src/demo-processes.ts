/** The demo's processes, as their parent sees them. */
import '@venire/polyfill';
import type { Cluster, TemporaryCluster } from '@venire/admin';
import { assert, type Member, type Output, UnavailableError, type Verdict } from '@venire/protocol';
import { openChannel } from '@venire/workflow';
import type { BirpcReturn } from 'birpc';
import type { ParentCalls, PeerCalls } from './peer.ts';

/** This only ends a hang. A model may be slow, and every wait inside a peer has a shorter limit. */
const LONGEST_SILENCE_MS = 900_000;

type Channel = BirpcReturn<PeerCalls, object>;

export class DemoProcesses {
  readonly peers: { name: string; role: Member['role']; pid: number | undefined }[];
  /** Whether the end of an auditor's process is a failure. That of an agent's always is. */
  needsAllAuditors = true;
  readonly #channels = new Map<string, Channel>();
  readonly #failure = Promise.withResolvers<never>();

  constructor(
    temporary: TemporaryCluster,
    cluster: Cluster,
    members: Member[],
    onAudit: (agent: string, output: Output, verdict: Verdict) => void,
  ) {
    const stalled = new UnavailableError('The demo has stalled.');
    const silence = setTimeout(() => this.#failure.reject(stalled), LONGEST_SILENCE_MS).unref();
    this.peers = members.map(({ name, role }) => {
      const { child, ended } = temporary.processes.start(name, cluster.homeOf({ name }));
      const calls: ParentCalls = { audited: ({ output, verdict }) => onAudit(name, output, verdict) };
      this.#channels.set(name, openChannel<PeerCalls>(child, calls));
      child.on('message', () => silence.refresh());
      void ended.then((error) => {
        if (role === 'agent' || this.needsAllAuditors) this.#failure.reject(error);
      });
      return { name, role, pid: child.pid };
    });
  }

  /** Rejects as soon as a process that the demo needs has ended, since its answer would never come. */
  call<T>(name: string, request: (peer: Channel) => Promise<T>): Promise<T> {
    const channel = this.#channels.get(name);
    assert(channel, 'every peer that is called was started');
    return Promise.race([request(channel), this.#failure.promise]);
  }
}
