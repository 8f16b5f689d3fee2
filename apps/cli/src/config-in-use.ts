import { configPath } from '@venire/cluster/config/load';
import { warn } from './terminal.ts';

/** For a command whose result would not show that a file which nobody named has shaped it. */
export function configInUse(given: string | undefined): string | undefined {
  const path = configPath(given);
  if (path !== given) warn(`Using ${path}.`);
  return path;
}
