/** Stores what `up` was told in each service's folder, so that it holds for whoever starts that service next. */
import { isLocked } from '@venire/peer/home/lock';
import { addressOf, writeAddress } from '@venire/peer/monitor/address';
import { checkSetting, storeUpkeep, type Upkeep } from '@venire/peer/monitor/settings';
import { InputError } from '@venire/protocol/errors';
import type { Folder } from '../folder.ts';

interface Stored {
  monitors: [service: string, url: string][];
  running: boolean;
}

/** `monitor` is the first of a row of ports: the auditors' in order, and then the gateway's. */
export function storeUpkeepFor({ services, residents }: Folder, { monitor, keepBodies }: Upkeep): Stored {
  const first = monitor === undefined ? undefined : addressOf(checkSetting('monitor', monitor, '--monitor'));
  if (first && (first.port === 0 || first.port + services.length > 65_536)) {
    throw new InputError(`--monitor is "${monitor}". Give the first of ${services.length} ports in a row.`);
  }
  if (keepBodies !== undefined) {
    checkSetting('keepBodies', keepBodies, '--keep-bodies');
    // For the agents too, whose ledgers hold bodies as well.
    for (const { home } of residents) storeUpkeep(home, { keepBodies });
  }
  const monitors: Stored['monitors'] = [];
  for (const [offset, { name, home }] of monitor === undefined ? [] : services.entries()) {
    const address = first && writeAddress({ ...first, port: first.port + offset });
    storeUpkeep(home, { monitor: address ?? 'off' });
    if (address) monitors.push([name, `http://${address}`]);
  }
  return { monitors, running: services.some(({ home }) => isLocked(home)) };
}
