import { existsSync } from 'node:fs';
import { Cluster, openCluster, viewerHome } from '@venire/admin';
import { readSettings, settingsPath } from '@venire/config';
import { type Chain, isSignedBy, type Member, type MembershipBundle, openChain } from '@venire/protocol';

/** Holds the newest roster, from the folder or from a peer, and finds its members. It never writes to the folder. */
export class AddressBook {
  #stamp: string;

  constructor(public cluster: Cluster) {
    this.#stamp = cluster.stamp;
  }

  get chain(): Chain {
    return this.cluster.chain;
  }

  homeOf(member: Member): string | undefined {
    return this.cluster.isLocal(member) ? this.cluster.homeOf(member) : undefined;
  }

  /** An address in the viewer's own peer.json overrides the directory, as it does for a peer. */
  addressOf(member: Member): string | undefined {
    const viewer = viewerHome(this.cluster.dir);
    const own = existsSync(settingsPath(viewer)) ? readSettings(viewer).addresses : {};
    return Object.hasOwn(own, member.name) ? own[member.name] : this.cluster.addressOf(member);
  }

  async reread(): Promise<void> {
    const { stamp, dir } = this.cluster;
    if (stamp === this.#stamp) return;
    const stored = await openCluster(dir);
    // The folder has a newer roster, or now holds another cluster.
    if (!this.chain.includes(stored.chain)) this.cluster = stored;
    this.#stamp = stamp;
  }

  /** Any peer may offer a roster, so one is adopted only if it continues the current chain. */
  async consider({ roster, directory }: MembershipBundle): Promise<void> {
    const chain = await openChain(roster, 'the offered roster');
    const { id, spec } = chain.current;
    const newer = chain.epochs > this.chain.epochs && chain.includes(this.chain);
    if (newer && directory.roster === id && isSignedBy(directory, spec.operator))
      this.cluster = new Cluster(this.cluster.dir, chain, this.cluster.hasDefaultAgents, directory);
  }
}
