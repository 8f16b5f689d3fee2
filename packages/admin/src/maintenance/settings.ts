/** What `up` was told by its flags goes into the cluster's file, so that it holds for whoever starts a service next. */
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
import { maintenanceOf } from '../settings/local-plan.ts';
import { configPathOf } from '../settings/source.ts';

/** Returns the file that it has changed. A cluster that follows none holds them in its own folder. */
export function storeMaintenanceFor(
  folder: Folder,
  { monitor, keepBodies }: Maintenance,
): string | undefined {
  const { services, peerDirs, dir } = folder;
  const first = monitor === undefined ? undefined : addressOf(checkSetting('monitor', monitor, '--monitor'));
  if (first && (first.port === 0 || first.port + services.length > 65_536)) {
    throw new InputError(`--monitor is "${monitor}". Give the first of ${services.length} ports in a row.`);
  }
  if (keepBodies !== undefined) checkSetting('keepBodies', keepBodies, '--keep-bodies');

  const [{ source }, path] = [readRecord(dir), configPathOf(dir)];
  if (!source || (source.found && !path)) {
    // For the agents too, whose ledgers hold bodies as well.
    for (const { home } of keepBodies === undefined ? [] : peerDirs) storeMaintenance(home, { keepBodies });
    for (const { name, home } of monitor === undefined ? [] : services)
      storeMaintenance(home, {
        monitor: maintenanceOf(services, { monitor }, { name, kind: 'auditor' }).monitor,
      });
    return undefined;
  }
  const old = path ? configFile(path) : new YamlFile('', source.path);
  const written = old.parse(configSchema);
  let file = old;
  if (monitor !== undefined && monitor !== written.monitor) file = edited(file, ['monitor'], monitor);
  if (keepBodies !== undefined && keepBodies !== written.keepBodies)
    file = edited(file, ['keepBodies'], keepBodies);
  if (file === old) return undefined;
  save(file, 'Set monitor and keepBodies there, in place of the flags.');
  return file.path;
}
