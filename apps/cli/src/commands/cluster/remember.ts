import { openFolder } from '@venire/cluster/folder';
import { storeUpkeepFor } from '@venire/cluster/upkeep/settings';
import type { Upkeep } from '@venire/peer/monitor/settings';
import { table, warn } from '../../terminal.ts';

export async function remember(dir: string, upkeep: Upkeep): Promise<void> {
  const { monitors, running } = storeUpkeepFor(await openFolder(dir), upkeep);
  if (monitors.length > 0) warn(table(['service', 'monitor'], monitors));
  if (upkeep.monitor !== undefined && running)
    warn('What is running already moves its monitor at "venire restart".');
}
