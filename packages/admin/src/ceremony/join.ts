/** A host that the operator does not call fetches its roster. The operator's signature vouches for it, not the messenger. */

import { configSchema, type YamlFile } from '@venire/config';
import { isCandidate } from '@venire/node';
import { UnavailableError } from '@venire/protocol';
import { readRecord, updateRecord } from '../cluster-record.ts';
import { type Cluster, openCluster } from '../folder.ts';
import { claimedEpochAt, storeBundle } from '../membership-bundle.ts';
import { beforeRetry, type WaitOptions, withDeadline } from '../wait.ts';
import { awaitBundle, type Errand } from './await-bundle.ts';
import { hasOnlyGuest, provisionHost } from './provision-host.ts';

export interface JoinOptions extends Errand, WaitOptions {
  config: YamlFile;
}

export function joinHost(options: JoinOptions): Promise<Cluster> {
  const { clusterDir, config, onNews } = options;
  const hasAgents = Object.keys(config.parse(configSchema).agents).length > 0;

  return withDeadline(options, async (signal) => {
    const { chain, directory } = await awaitBundle(options, signal);
    const edition = { roster: chain.file, directory };
    if (readRecord(clusterDir).guests === undefined)
      updateRecord(clusterDir, { guests: !hasAgents && hasOnlyGuest(chain.at(0).terms) });
    // A change of roster in this folder may have overtaken it.
    if (claimedEpochAt(clusterDir) <= edition.roster.epoch) storeBundle(clusterDir, edition);
    const cluster = await openCluster(clusterDir);

    // A candidate that runs takes calls from the operator alone, and holds its folder against us.
    for (let tries = 0; ; tries++) {
      await provisionHost(cluster, edition, config);
      const running = cluster.locals.find((member) => isCandidate(cluster.homeOf(member)));
      if (!running) return cluster;
      const news = `${running.name} is running, and the operator has not given it the roster. Stop it while this host joins.`;
      if (signal.aborted) throw new UnavailableError(news);
      if (tries === 4) onNews?.(news);
      await beforeRetry(signal);
    }
  });
}
