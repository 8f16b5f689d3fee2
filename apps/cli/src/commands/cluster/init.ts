import { existsSync } from 'node:fs';
import { DEFAULT_CONFIG_FILE, initCluster, loadConfig } from '@venire/cluster';
import { DEFAULT_CLUSTER } from '../../conventions.ts';
import { print, printable, printJson, table } from '../../terminal.ts';
import type { ClusterOptions } from './options.ts';

export async function init(options: ClusterOptions & { config?: string }): Promise<void> {
  const file = options.config ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  const { dir, roster } = await initCluster(options.cluster, loadConfig(file));
  const agents = roster.terms.agents.map(({ name, tier, demands }) => ({ name, tier, demands }));
  if (options.json) {
    printJson({
      cluster: dir,
      roster: roster.id,
      auditors: roster.terms.auditors.map(({ name }) => name),
      agents,
    });
    return;
  }
  const { faults, sentries } = roster.policy;
  print(printable(`Made a cluster in ${options.cluster} from ${file ?? 'the defaults'}.`));
  print(
    `${roster.auditors.length} auditors, of which ${faults} may be compromised or down; ${sentries} sentries an output.\n`,
  );
  print(table(['agent', 'tier', 'demands'], agents.map(Object.values)));
  const flag = options.cluster === DEFAULT_CLUSTER ? '' : ` --cluster ${printable(options.cluster)}`;
  print(`\nStart it with "venire up${flag}".`);
}
