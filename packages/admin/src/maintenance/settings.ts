/** The flags of `venire up` are written into the cluster's file, so that they apply to whoever starts a service next. */
import {
  addressOf,
  checkSetting,
  configFile,
  configSchema,
  edited,
  type Maintenance,
  save,
  storeMaintenance,
  YamlFile,
} from '@venire/config';
import { InputError } from '@venire/protocol';
import { readRecord } from '../cluster-record.ts';
import type { Folder } from '../folder.ts';
import { monitorInRow } from '../settings/local-plan.ts';
import { configPathOf } from '../settings/source.ts';

/** Returns the file that it has changed. A cluster that follows no file stores the settings in its peers' folders. */
export function storeMaintenanceFor(folder: Folder, flags: Maintenance): string | undefined {
  const { services, peerDirs, dir } = folder;
  const { monitor, keepBodies } = flags;
  const first = monitor === undefined ? undefined : addressOf(checkSetting('monitor', monitor, '--monitor'));
  if (first && (first.port === 0 || first.port + services.length > 65_536)) {
    throw new InputError(`--monitor is "${monitor}". Give the first of ${services.length} ports in a row.`);
  }
  if (keepBodies !== undefined) checkSetting('keepBodies', keepBodies, '--keep-bodies');

  const [{ source }, path] = [readRecord(dir), configPathOf(dir)];
  if (!source || (source.found && !path)) {
    // This includes the agents, whose ledgers hold bodies too.
    for (const { home } of keepBodies === undefined ? [] : peerDirs) storeMaintenance(home, { keepBodies });
    for (const service of monitor === undefined ? [] : services)
      storeMaintenance(service.home, { monitor: monitorInRow(services, monitor, service.name) });
    return undefined;
  }
  const old = path ? configFile(path) : new YamlFile('', source.path);
  const raw = old.parse(configSchema);
  let file = old;
  for (const key of ['monitor', 'keepBodies'] as const)
    if (flags[key] !== undefined && flags[key] !== raw[key]) file = edited(file, [key], flags[key]);
  if (file === old) return undefined;
  save(file, 'Set monitor and keepBodies there, in place of the flags.');
  return file.path;
}
