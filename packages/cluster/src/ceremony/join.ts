/** A host that the operator does not call fetches its roster. The operator's signature vouches for it, not the messenger. */
import { isCandidate } from '@venire/peer/home/site';
import { UnavailableError } from '@venire/protocol';
import { configSchema } from '../config/schema.ts';
import type { YamlFile } from '../config/yaml-file.ts';
import { claimedEpochAt, storeEdition } from '../edition.ts';
import { type Cluster, openCluster } from '../folder.ts';
import { readRecord, updateRecord } from '../record.ts';
import { awaitEdition, type Errand } from './await-edition.ts';
import { furnish, hasOnlyGuest } from './furnish.ts';
import { beforeRetry, untilDeadline, type Wait } from './patience.ts';

export interface JoinOptions extends Errand, Wait {
  config: YamlFile;
}

export function joinHost(options: JoinOptions): Promise<Cluster> {
  const { clusterDir, config, onNews } = options;
  const hasAgents = Object.keys(config.parse(configSchema).agents).length > 0;

  return untilDeadline(options, async (signal) => {
    const { chain, directory } = await awaitEdition(options, signal);
    const edition = { roster: chain.file, directory };
    if (readRecord(clusterDir).guests === undefined)
      updateRecord(clusterDir, { guests: !hasAgents && hasOnlyGuest(chain.at(0).terms) });
    // A change of roster in this folder may have overtaken it.
    if (claimedEpochAt(clusterDir) <= edition.roster.epoch) storeEdition(clusterDir, edition);
    const cluster = await openCluster(clusterDir);

    // A candidate that runs takes calls from the operator alone, and holds its folder against us.
    for (let tries = 0; ; tries++) {
      await furnish(cluster, edition, config);
      const running = cluster.locals.find((member) => isCandidate(cluster.homeOf(member)));
      if (!running) return cluster;
      const news = `${running.name} is running, and the operator has not given it the roster. Stop it while this host joins.`;
      if (signal.aborted) throw new UnavailableError(news);
      if (tries === 4) onNews?.(news);
      await beforeRetry(signal);
    }
  });
}
