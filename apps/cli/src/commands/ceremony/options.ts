import { configFile, configPath } from '@venire/cluster/config/load';
import type { YamlFile } from '@venire/cluster/config/yaml-file';
import { configPathOf, isUntracked } from '@venire/cluster/settings/source';
import type { ClusterOptions } from '../cluster/options.ts';

export interface ConfigOptions extends ClusterOptions {
  config?: string;
}

/** Once a folder follows a file, that is its file wherever the command is run. */
export const fileOf = ({ config, cluster }: ConfigOptions): YamlFile =>
  configFile(configPath(config ?? (isUntracked(cluster) ? undefined : configPathOf(cluster))));
