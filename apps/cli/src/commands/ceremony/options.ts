import { configPathOf, isUntracked } from '@venire/admin';
import { configFile, configPath, type YamlFile } from '@venire/config';
import type { ClusterOptions } from '../../conventions.ts';

export interface ConfigOptions extends ClusterOptions {
  config?: string;
}

/** Once a folder follows a file, that is its file wherever the command is run. */
export const fileOf = ({ config, cluster }: ConfigOptions): YamlFile =>
  configFile(configPath(config ?? (isUntracked(cluster) ? undefined : configPathOf(cluster))));
