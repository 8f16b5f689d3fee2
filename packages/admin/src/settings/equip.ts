/** For the commands of a ceremony, which make folders one at a time. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema, resolveFor, type YamlFile } from '@venire/config';
import { isLocked } from '@venire/node';
import { forgetDigest } from '../cluster-record.ts';
import { Cluster, FILES, Folder, openFolder } from '../folder.ts';
import { planLocal } from './local-plan.ts';
import { track } from './source.ts';

/** A folder with only a viewer has no peer to open it by. */
const folderAt = async (dir: string): Promise<Folder> =>
  new Folder(dir).peerDirs.length > 0 || existsSync(join(dir, FILES.roster))
    ? openFolder(dir)
    : new Folder(dir);

/** Has the folder follow the file, and gives these peers all that it says of them. */
export async function writeInitialSettings(dir: string, file: YamlFile, names: string[]): Promise<void> {
  track(dir, file);
  const folder = await folderAt(dir);
  const config = resolveFor(
    file.parse(configSchema),
    file.dir,
    folder.auditorServices.map(({ name }) => name),
  );
  const { policy } = folder instanceof Cluster ? folder.roster : config;
  for (const update of planLocal(folder, { ...config, policy }).updates) {
    if (names.includes(update.name) && !isLocked(update.home)) update.write();
    else forgetDigest(dir);
  }
}
