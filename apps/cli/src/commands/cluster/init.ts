import { initCluster } from '@venire/admin';
import { configFile, configPath, initialConfigIn } from '@venire/config';
import { type ClusterOptions, DEFAULT_CLUSTER } from '../../conventions.ts';
import { print, printable, printJson, table } from '../../terminal.ts';

export async function init(options: ClusterOptions & { config?: string }): Promise<void> {
  const file = configPath(options.config);
  const source = configFile(file);
  const { dir, roster } = await initCluster(options.cluster, initialConfigIn(source), { source });
  const agents = roster.spec.agents.map(({ name, tier, demands }) => ({ name, tier, demands }));
  const auditors = roster.spec.auditors.map(({ name }) => name);
  if (options.json) {
    printJson({ cluster: dir, roster: roster.id, auditors, agents });
    return;
  }
  const { faults, sentries } = roster.policy;
  print(printable(`Made a cluster in ${options.cluster} from ${file ?? 'the defaults'}.`));
  print(
    `${auditors.length} auditors, of which ${faults} may be compromised or down; ${sentries} sentries an output.\n`,
  );
  print(table(['agent', 'tier', 'demands'], agents.map(Object.values)));
  const flag = options.cluster === DEFAULT_CLUSTER ? '' : ` --cluster ${printable(options.cluster)}`;
  print(`\nStart it with "venire up${flag}".`);
}
