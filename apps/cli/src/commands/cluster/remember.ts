import { type Folder, openFolder } from '@venire/cluster/folder';
import { storeUpkeepFor } from '@venire/cluster/upkeep/settings';
import { addressOf } from '@venire/peer/monitor/address';
import { storedUpkeep, type Upkeep } from '@venire/peer/monitor/settings';
import { table, warn } from '../../terminal.ts';

export async function remember(dir: string, upkeep: Upkeep): Promise<void> {
  const file = storeUpkeepFor(await openFolder(dir), upkeep);
  if (file) warn(`Wrote that into ${file}.`);
  else if (upkeep.monitor !== undefined)
    warn('What is running on another monitor moves it at "venire restart".');
}

export function showMonitors({ services }: Folder): void {
  const rows = services.flatMap(({ name, home }) => {
    const { monitor = '' } = storedUpkeep(home);
    return addressOf(monitor) ? [[name, `http://${monitor}`]] : [];
  });
  if (rows.length > 0) warn(table(['service', 'monitor'], rows));
}
