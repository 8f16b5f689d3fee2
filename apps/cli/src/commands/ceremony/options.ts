import { existsSync } from 'node:fs';
import { DEFAULT_CONFIG_FILE } from '@venire/cluster/config/load';
import type { ClusterOptions } from '../cluster/options.ts';

export interface ConfigOptions extends ClusterOptions {
  config?: string;
}

export const configPath = ({ config }: ConfigOptions): string | undefined =>
  config ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
