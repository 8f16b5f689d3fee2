import { type Folder, openFolder, storeMaintenanceFor } from '@venire/admin';
import { addressOf, type Maintenance, storedMaintenance } from '@venire/config';
import { table, warn } from '../../terminal.ts';

export async function remember(dir: string, upkeep: Maintenance): Promise<void> {
  const file = storeMaintenanceFor(await openFolder(dir), upkeep);
  if (file) warn(`Wrote that into ${file}.`);
  else if (upkeep.monitor !== undefined)
    warn('What is running on another monitor moves it at "venire restart".');
}

export function showMonitors({ services }: Folder): void {
  const rows = services.flatMap(({ name, home }) => {
    const { monitor = '' } = storedMaintenance(home);
    return addressOf(monitor) ? [[name, `http://${monitor}`]] : [];
  });
  if (rows.length > 0) warn(table(['service', 'monitor'], rows));
}
